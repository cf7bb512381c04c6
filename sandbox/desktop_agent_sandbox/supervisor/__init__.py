"""The process that watches over a sandbox. It runs no step, so it answers whatever a step does.

It relays between the host and the kernel, collects output, enforces Stop and the memory limit,
and replaces a dead kernel. When the host's pipe closes, it ends with every process in the sandbox.

`relay` is the same everywhere, and reaches the system through `system.System`. On Linux the
supervisor is the sandbox's first process. On Windows and macOS it stands outside, and starts the
kernel inside, so it must never open or run anything that code can choose.
"""
