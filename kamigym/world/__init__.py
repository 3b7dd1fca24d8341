"""The rules as data, the state of a world, and the scenarios that worlds are drawn from."""
