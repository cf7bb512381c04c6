"""What crosses between the host and the sandbox. Both sides import it, so it stays light."""
