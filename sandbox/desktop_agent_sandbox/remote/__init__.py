"""Asking the task's connections for a query's result, or for files in S3 storage.

The sandbox has neither the network nor a password. `link` asks the host, which leaves the result in
a read-only folder. An exported script carries this package with a `link` of its own.
"""
