"""What files need on Windows. `handles` can be imported only there."""
