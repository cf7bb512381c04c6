"""A chart that tells its values, and that can be changed with no model."""
