"""A sheet as the window shows it: texts, looks, sizes and drawings, with nothing left to parse."""
