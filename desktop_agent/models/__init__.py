"""Asking a model, wherever it runs."""
