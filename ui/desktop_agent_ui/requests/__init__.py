"""Help with a request: recalling it, completing its names, and doing it again."""
