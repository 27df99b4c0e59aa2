"""Listens for HTTP, and keeps several server processes running on the port."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

from rsta.core.errors import ConfigError

logger = logging.getLogger(__name__)


def listen(host: str, port: int, count: int) -> list[socket.socket]:
    """One listener for each worker where the system spreads connections over them; else the same one for all."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listeners = [socket.create_server((host, port), family=family, backlog=2_048)] * count
        if count > 1 and sys.platform == "linux":
            # The plain one has shown that the port is free, which sockets that share it would not notice.
            address = host, listeners[0].getsockname()[1]
            listeners[0].close()
            listeners = [
                socket.create_server(address, family=family, backlog=2_048, reuse_port=True) for _ in listeners
            ]
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ConfigError(
            f"Cannot listen on port {port} of {host} ({cause}). Choose another with --port or --host."
        ) from None
    for listener in listeners:
        # Accepted sockets inherit this; asyncio sets it only on listeners that it made itself.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listeners


class ServerProcesses:
    """Keeps several server processes running on one port.

    Each runs `command` with a listener's descriptor after it.
    """

    def __init__(self, command: Sequence[str], listeners: Sequence[socket.socket]) -> None:
        self._command, self._listeners, self._signal = command, listeners, 0
        self._processes = list(map(self._start, listeners))
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._pass_on)

    def _start(self, listener: socket.socket) -> subprocess.Popen[bytes]:
        # In a session of its own, or it would get Ctrl-C twice and not finish its requests.
        return subprocess.Popen(
            [*self._command, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )

    def _pass_on(self, number: int, _: object) -> None:
        self._signal = number
        for process in self._processes:
            process.terminate()

    def have_started(self) -> bool:
        return all(process.stdout and process.stdout.readline() for process in self._processes)

    def keep_running(self) -> None:
        """Until a signal comes. Connections to a worker that has died wait for the one that takes its place."""
        while not self._signal:
            for at, process in enumerate(self._processes):
                if process.poll() is not None and not self._signal:
                    logger.error("Worker %d ended with code %d, and is replaced.", process.pid, process.returncode)
                    process.communicate()
                    self._processes[at] = self._start(self._listeners[at])
            time.sleep(0.2)

    def stop(self) -> int:
        """Gives the exit code."""
        for process in self._processes if not self._signal else ():
            process.terminate()
        for listener in self._listeners:
            listener.close()
        for process in self._processes:
            process.wait()
        return 128 + self._signal if self._signal else 2


def report_to_parent() -> None:
    """Says that this worker has started, and stops it when the parent is gone."""
    print(flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe from here on

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="rsta-parent", daemon=True).start()
