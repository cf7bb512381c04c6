"""`read_sql`, and the DataFrame that it makes of a server's result."""
