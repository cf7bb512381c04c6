"""SQL steps: DuckDB over the folder's files, its SQLite databases and Python's DataFrames.

`statements` splits the text, and `references` finds where it names a table. `folder` says which
file or database that means, `loading` copies it into DuckDB, and `session` points the statement at
the copy. `from_python` does the same for `duckdb.sql`.

Exported scripts carry this package, so it needs nothing of the kernel.
"""
