"""Doing a request again, in a new task that begins as the old one stood before that request."""
