"""Reading what a chart plots: each mark's label, its value and its place in the picture.

A mark that cannot be read for certain is left out, as a wrong value is worse than none.
"""
