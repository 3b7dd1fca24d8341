"""A chain's rules and players, in a file."""
