"""Saved tasks, and saved scripts that repeat without a model."""
