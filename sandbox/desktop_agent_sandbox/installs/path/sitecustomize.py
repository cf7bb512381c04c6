"""Python runs this as it starts."""

import os
import sys

from desktop_agent_sandbox.installs.finder import offer_installs

# The supervisor runs no step, and must run nothing that a package brings. Where it is not the
# first process, it is started with -S, and so without this file.
if os.getpid() != 1:
    offer_installs()
if sys.platform == "win32":
    from desktop_agent_sandbox.installs.windows import adapt

    adapt()
