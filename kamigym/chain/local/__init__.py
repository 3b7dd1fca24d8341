"""Chains on this machine: anvil, the devnet and a fork's sandbox."""
