"""Gymnasium's interfaces over the worlds. They hold no rules."""
