"""Choosing a model: built in, on this computer, or at a provider."""
