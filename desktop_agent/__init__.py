"""Desktop Agent's core. It never imports Qt."""

__version__ = "0.1.0"
