"""What the harness and the experiment runner know of a game."""
