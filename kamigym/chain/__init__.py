"""Real chains and local ones: reading them into a world, and sending transactions to them."""
