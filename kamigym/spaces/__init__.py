"""What a policy sees and what it can do. The same code serves every kind of world."""
