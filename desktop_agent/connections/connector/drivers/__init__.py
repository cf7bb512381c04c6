"""One driver for each kind of connection, in the module of that kind's name."""
