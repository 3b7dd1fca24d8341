"""The actions and features beyond the core's, with a file for each system of the game."""
