"""Making a script of a run: trying it on a copy, verifying it and repairing it."""
