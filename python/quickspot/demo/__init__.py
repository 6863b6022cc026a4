"""A first run that needs no data: a drawn street, with the boxes of its pedestrians."""
