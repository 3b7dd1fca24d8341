"""The other players. They act through the same calls and checks as the agent."""
