"""Recordings of the real contracts, run against the engine."""
