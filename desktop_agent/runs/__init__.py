"""A task and its runs. A model drives a run in `by_model`, and a saved script in `by_script`."""
