"""Working out formulas, and storing the results that can be trusted. `results` is the way in."""
