"""The sandbox's first process. It runs no step itself, so it answers whatever a step does.

It relays between the host and the kernel, collects output, enforces Stop and the memory limit,
and replaces a dead kernel. When the host's pipe closes it exits, and the system then ends every
other process in the sandbox.
"""
