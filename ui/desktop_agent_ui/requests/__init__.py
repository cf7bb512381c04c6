"""Help with a request: recalling, completing and redoing it, and choosing what it is about."""
