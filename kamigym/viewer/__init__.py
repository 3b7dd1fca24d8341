"""`kamigym view`: runs, benchmark results and journals as a static site. docs/viewer.md describes it."""
