"""Word, PowerPoint and PDF files in the window."""
