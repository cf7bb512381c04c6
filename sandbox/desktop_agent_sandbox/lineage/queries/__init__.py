"""The lineage of SQL, from DuckDB's own parse tree.

Before a statement runs, each of its queries is run from the inside out into a temporary table,
with the `rowid` of every table in its FROM beside each row.
"""
