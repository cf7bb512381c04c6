"""Plotly's figures, drawn by matplotlib, since Plotly itself needs a browser to make a picture."""
