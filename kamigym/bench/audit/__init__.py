"""Checking an account's score from a chain alone."""
