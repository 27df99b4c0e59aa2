"""Runs a server, and ends its whole process group once the server or rsta is gone.

    python -I -S tether.py PARENT_PID COMMAND [ARGUMENT ...]

A process of its own, since a killed rsta runs no clean-up, and launchers such as npx leave children of their own.
It must be started as the leader of a new process group, and imports only the standard library.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0


def main(parent: int, command: list[str]) -> None:
    """Runs a server, and ends it when its parent is gone."""
    # It outlives a SIGTERM to the group in order to sweep up. The server would inherit SIG_IGN, but not a handler.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"rsta: an MCP server's command cannot be run: {error.strerror}.")
    # Either side must see the pipes close when the other lets go of them.
    os.close(0)
    os.close(1)
    while server.returncode is None and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            server.wait(_POLL_SECONDS)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(_GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
