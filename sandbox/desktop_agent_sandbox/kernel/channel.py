"""The kernel's line to the supervisor: a socket, or on Windows two pipes and an event for Stop."""

import os
import select
import signal
import sys
import threading
import time

if sys.platform == "win32":
    import _winapi
    import msvcrt


class Channel:
    def __init__(self, inherited: str) -> None:
        """`inherited` is the socket's descriptor, or the three handles."""
        numbers = [int(number) for number in inherited.split(",")]
        if sys.platform == "win32":
            self._requests = msvcrt.open_osfhandle(numbers[1], os.O_RDONLY)
            self._replies = msvcrt.open_osfhandle(numbers[0], os.O_WRONLY)
            self._stop = numbers[2]
        else:
            self._requests = self._replies = numbers[0]
        os.set_inheritable(self._requests, False)
        os.set_inheritable(self._replies, False)
        if sys.platform == "win32":
            threading.Thread(target=self._turn_stops_into_signals, daemon=True).start()

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self._replies, rest) :]

    def receive(self) -> bytes:
        """Empty once the supervisor has gone."""
        return os.read(self._requests, 1 << 20)

    if sys.platform == "win32":

        def has_request(self, seconds: float) -> bool:
            time.sleep(seconds)
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(self._requests))[0])

        def _turn_stops_into_signals(self) -> None:
            while True:
                _winapi.WaitForSingleObject(self._stop, _winapi.INFINITE)
                # Unlike `interrupt_main`, this also wakes code that sleeps.
                signal.raise_signal(signal.SIGINT)

    else:

        def has_request(self, seconds: float) -> bool:
            return bool(select.select([self._requests], [], [], seconds)[0])
