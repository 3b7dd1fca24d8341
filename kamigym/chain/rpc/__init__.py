"""Talking to a node: requests, answers, errors, addresses and keys."""
