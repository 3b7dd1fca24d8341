"""The compiled network of the default learner. docs/training.md describes it."""
