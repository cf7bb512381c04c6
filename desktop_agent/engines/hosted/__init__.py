"""What the engines share that need no image: a Python on this computer, and its libraries."""
