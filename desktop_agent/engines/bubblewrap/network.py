"""A network of the sandbox's own, behind the host's, in which `localhost` means the sandbox."""

import fcntl
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.remedies import how_to_install

PROGRAM = "slirp4netns"
LACKING = f"Bubblewrap needs {PROGRAM} to give the sandbox a network, and it is not installed."
# It passes questions on to the host's own name server.
NAME_SERVER = "10.0.2.3"
NS_GET_USERNS = 0xB701


def find_slirp() -> str:
    if program := shutil.which(PROGRAM):
        return program
    raise EngineError(LACKING, how_to_install(PROGRAM))


def name_settings() -> str:
    """The sandbox's resolv.conf, with the domains that the host searches."""
    searched = []
    with suppress(OSError):
        own = Path("/etc/resolv.conf").read_text(errors="replace")
        searched = re.findall(r"(?m)^(?:search|domain)\s.*", own)
    return "\n".join([f"nameserver {NAME_SERVER}", *searched, ""])


def connect(pid: int) -> subprocess.Popen[bytes]:
    """Give that process's namespace a network, which lasts until the result's input closes."""
    command = [find_slirp(), "--configure", "--mtu=65520", "--disable-host-loopback"]
    with ExitStack() as stack:
        ready, theirs = os.pipe()
        signal = stack.enter_context(open(ready, "rb", buffering=0))
        with ExitStack() as passed:
            passed.callback(os.close, theirs)
            network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
            passed.callback(os.close, network)
            # Bubblewrap ends in a user namespace below the one that owns the network.
            owner = fcntl.ioctl(network, NS_GET_USERNS)
            passed.callback(os.close, owner)
            if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
                command.append(f"--userns-path=/proc/self/fd/{owner}")
            command += ["--enable-seccomp", "--exit-fd=0", f"--ready-fd={theirs}"]
            slirp = subprocess.Popen(
                [*command, "--netns-type=path", f"/proc/self/fd/{network}", "tap0"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=(theirs, network, owner),
                start_new_session=True,
            )
        if signal.read(1):
            return slirp
    slirp.communicate()
    raise EngineError(
        f"{PROGRAM} could not give the sandbox a network.",
        "Check that /dev/net/tun exists and that you may use it, or use Docker or Podman.",
    )
