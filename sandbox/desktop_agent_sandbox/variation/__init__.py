"""Changing a copy of a script's inputs, to see whether its results follow them."""
