"""The loop between the model and the sandbox, and the words that it uses."""
