"""`kamigym play`: one process holds the keys and looks after the account, and the agent is its child."""
