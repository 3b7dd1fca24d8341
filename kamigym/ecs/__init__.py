"""The game's storage as the contracts see it: `(component, entity) -> bytes` cells."""
