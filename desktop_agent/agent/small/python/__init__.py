"""The jobs for which a small model writes Python, and the help that it gets with that."""
