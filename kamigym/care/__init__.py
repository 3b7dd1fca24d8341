"""Looking after an account in any world: who is in danger, bringing kamis home, and gas from earnings."""
