"""Guards that keep text from a person's data from becoming a formula in a saved file."""
