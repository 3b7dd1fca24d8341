"""Agents that live in sessions, as KamiBench's do: tools, notes, a metered model, and sleep in between."""
