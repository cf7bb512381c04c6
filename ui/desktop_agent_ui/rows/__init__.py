"""The pane that shows the rows behind a number, and the way from a row into its file."""
