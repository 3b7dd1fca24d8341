"""What a seed draws a world from."""
