"""What each operation of Python, pandas and NumPy does to rows.

A rule may fail in any way on a call that it does not understand. The result then has no lineage.
"""
