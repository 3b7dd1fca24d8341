"""Masked PPO. Only this package needs torch. docs/training.md explains each choice."""
