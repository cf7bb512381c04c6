"""Reading a task's log, for tests."""

from desktop_agent.events import StepFinished


def events(task, kind):
    return [logged.event for logged in task.log if isinstance(logged.event, kind)]


def results(task):
    return [step.result for step in events(task, StepFinished)]
