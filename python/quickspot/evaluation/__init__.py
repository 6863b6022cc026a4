"""Scoring detections against labelled boxes."""
