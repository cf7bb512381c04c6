"""What of a table may be told to a model: its names in structure mode, its examples otherwise."""
