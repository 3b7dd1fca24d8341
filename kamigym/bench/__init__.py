"""Experiments: manifests, runs and reports, and what a chain can confirm of them."""
