"""Where things are inside the sandbox."""

# The person's files, and the current directory of the code.
FOLDER = "/folder"
# On disk, for what is too large for memory and is no result.
SPILL = "/var/tmp"
# Holds this package.
SOURCE = "/opt/app"
PACKAGES = "/opt/packages"
# The interpreter, where the system under the sandbox is the host's own.
PYTHON = "/opt/python"
