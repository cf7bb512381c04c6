"""Supervision on Windows, from outside the sandbox: an AppContainer in a Job Object."""
