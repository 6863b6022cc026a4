"""Plots, and HTML pages that need no other file. Their libraries are the `report` extra."""
