"""Ways to show outside content (Markdown, code, pictures, tables) without obeying it."""
