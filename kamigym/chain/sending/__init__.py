"""Getting a transaction onto a chain exactly once."""
