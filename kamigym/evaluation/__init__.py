"""Playing whole episodes, and what they say about an agent."""
