"""The guest: what runs inside the sandbox."""
