"""Edits that code makes through openpyxl and pandas, saved so that all else is kept."""
