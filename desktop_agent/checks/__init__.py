"""Checking a run against its answer. `review` runs every check, and `evidence` says what one is."""
