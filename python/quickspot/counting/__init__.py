"""Counting the objects that cross lines, by direction and interval."""
