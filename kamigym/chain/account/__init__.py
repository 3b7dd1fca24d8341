"""One account on a live chain: its books and its guards."""
