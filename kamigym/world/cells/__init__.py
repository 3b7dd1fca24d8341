"""Rules and worlds, read from and written as the contracts' component values."""
