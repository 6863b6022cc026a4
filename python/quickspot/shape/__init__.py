"""Detection by shape: the Implicit Shape Model and Chamfer matching."""
