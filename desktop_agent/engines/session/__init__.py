"""One running sandbox, on any engine."""
