"""Fixed cameras: their footage, their ground plane, and adapting a detector to them."""
