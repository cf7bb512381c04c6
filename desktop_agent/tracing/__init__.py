"""The rows behind a number: its steps are run again in a throwaway sandbox, with tracing on."""
