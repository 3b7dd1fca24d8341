"""A world that is kept equal to a chain."""
