"""litellm is imported on a thread, beside whatever else the app is importing."""

import subprocess
import sys

FAILS_ONCE = """
import sys
from desktop_agent.models import litellm_loader

failures = [ImportError("partially initialized")]

def fail(event, arguments):
    if event == "import" and arguments[0] == "pydantic._internal._validators" and failures:
        raise failures.pop()

sys.addaudithook(fail)
print(litellm_loader.litellm().types.utils.ModelResponse().object, failures)
"""


def test_an_import_that_another_thread_broke_off_does_not_cost_the_run():
    printed = subprocess.check_output([sys.executable, "-c", FAILS_ONCE], text=True)

    assert printed == "chat.completion []\n"
