"""The game's catalogs and constants, and the arrays that they compile into."""
