"""The one reader of Word, PowerPoint and PDF files, and what is made from what it reads.

`reading` gives a file's `Contents`, its text and its tables. `pages` draws slides and pages,
`printing` makes a PDF, and `preview` cuts a document down for the window.
"""
