"""A task as a notebook, a script or a report, each of which needs no app."""
