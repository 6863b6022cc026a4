"""Annotations, images, video and result files."""
