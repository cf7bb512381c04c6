"""Finding the tables on a sheet, and telling their data from titles, totals and notes."""
