"""The help for small models: the program does all that they would get wrong."""
