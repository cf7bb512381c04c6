"""The checks on a saved script's run: its input is current and whole, and its results follow it.

A run is judged by the last one that had no open warning. So a warning comes again until its cause
is mended, or the person accepts it.
"""
