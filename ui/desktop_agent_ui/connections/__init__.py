"""Connections: their page in Settings, their form, and their tables in the Files tab."""
