"""Turning the text of cells into numbers and dates."""
