"""The benchmark: lives on fixed seeds, their controls, the score, and the check of a submission."""
