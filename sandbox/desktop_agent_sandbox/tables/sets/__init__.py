"""Files of one shape, read as one table."""
