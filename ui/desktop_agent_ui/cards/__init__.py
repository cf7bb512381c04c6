"""One card for each kind of item in a transcript."""
