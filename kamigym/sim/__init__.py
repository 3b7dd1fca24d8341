"""Batches of simulated worlds: the compiled reset and step, free of any library's interface."""
