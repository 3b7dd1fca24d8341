"""How kamigym uses Numba. Nothing here knows about the game."""
