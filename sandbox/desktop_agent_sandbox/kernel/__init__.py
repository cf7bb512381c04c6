"""The warm process that runs steps and jobs, and holds a task's variables."""
