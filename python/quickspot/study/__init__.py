"""Comparing configurations: a study file, its runs, and their tables."""
