"""The game's rules, compiled. One file per game system.

Every verb has the same shape: a `check_*` function that changes nothing and returns a `Refusal`,
in the order in which the contracts check, and a function that applies it. Masks call the checks.
`routes.py` pairs the two.
"""
