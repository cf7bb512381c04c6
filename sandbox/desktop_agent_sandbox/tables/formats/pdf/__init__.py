"""Tables on printed pages."""
