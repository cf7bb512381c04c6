"""The engine for Linux with no containers."""
