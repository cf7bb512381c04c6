"""Python packages for a sandbox: where they come from, and how they are added."""
