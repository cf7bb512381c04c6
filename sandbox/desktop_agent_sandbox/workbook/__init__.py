"""Excel workbooks: reading their parts, and saving edits without damage."""
