"""Everything that opens above the window. None of it blocks the event loop."""
