"""The libraries that calculate, each behind one module and run in a process of its own."""
