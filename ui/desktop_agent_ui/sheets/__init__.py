"""A workbook in the window: its sheets, and the review of an edit drawn on them."""
