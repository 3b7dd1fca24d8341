"""Measuring a crowd, simulated or on a chain, in the terms in which the live one was measured."""
