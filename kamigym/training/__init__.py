"""Masked PPO. docs/training.md explains each choice."""
