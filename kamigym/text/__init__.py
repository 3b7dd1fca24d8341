"""The game in words: a readable state, a tool for each verb, and a reference to the rules."""
