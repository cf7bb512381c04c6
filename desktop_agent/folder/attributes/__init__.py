"""What a file has besides its content and mode: its access list, its tags, and its origin.

These stay with the file itself, so one that takes its place has to be given them. Each system's
module has `read`, `write` and `create`. Only a failure to keep the access list raises.
"""

import sys

if sys.platform == "win32":
    from desktop_agent.folder.attributes.windows import create, read, write
else:
    from desktop_agent.folder.attributes.unix import create, read, write

__all__ = ["create", "read", "write"]
