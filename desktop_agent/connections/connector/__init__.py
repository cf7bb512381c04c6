"""The connector: the child process that holds a password and talks to a server.

Exported scripts carry this package, so it imports nothing else of the host.
"""
