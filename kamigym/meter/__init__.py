"""The meter prices what happened, in integer wei. It only reads the game."""
