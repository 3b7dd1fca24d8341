"""`--learner sb3`. Only this package needs torch."""
