"""A reader for each kind of file. Each gives sheets of cells."""
