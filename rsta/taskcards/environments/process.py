"""Keeps a black-box world in a child process, so that its crash or its hang ends one episode and no more."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import IO

from rsta.core.errors import ConfigError
from rsta.core.values import Json, shorten
from rsta.sources.upstreams import tether

_CHILD = Path(__file__).with_name("child.py")
_STARTING_SECONDS, _CLOSING_SECONDS = 120, 5


class BrokenError(ConfigError):
    """The world raised an exception, exited or hung."""


class EnvironmentProcess:
    """Calls a world's methods. After a failure the process is gone, and the next call starts a new one."""

    def __init__(self, name: str, folder: str, python: str | None = None) -> None:
        self._command = [python or sys.executable, "-P", str(_CHILD), name, folder]
        self._child: subprocess.Popen[bytes] | None = None
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self._timeout = 0.0

    def ask(self, method: str, *arguments: Json) -> Json:
        """What the method returned, as JSON. Raises BrokenError."""
        if self._child is None:
            self._start()
        return self._exchange(method, arguments, self._timeout)

    def _start(self) -> None:
        # The world's temporary files go with it, even if it is killed.
        self._scratch = TemporaryDirectory(prefix="rsta-world-", ignore_cleanup_errors=True)
        tethered = [] if sys.platform == "win32" else [sys.executable, "-I", "-S", tether.__file__, str(os.getpid())]
        self._child = subprocess.Popen(
            [*tethered, *self._command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"TMPDIR": self._scratch.name},
            start_new_session=True,
        )
        self._answers = SimpleQueue()
        threading.Thread(target=_read, args=(self._child.stdout, self._answers), name="rsta-world", daemon=True).start()
        self._timeout = float(self._exchange("describe", (), _STARTING_SECONDS)["timeout"])

    def _exchange(self, method: str, arguments: tuple[Json, ...], seconds: float) -> Json:
        assert self._child and self._child.stdin
        doing = "starting" if method in ("describe", "wrong_names") else f"`{method}`"
        with suppress(OSError):  # then its answers have ended too
            self._child.stdin.write(json.dumps([method, *arguments]).encode() + b"\n")
            self._child.stdin.flush()
        try:
            line = self._answers.get(timeout=seconds)
        except Empty:
            self.close(patience=0)
            raise BrokenError(f"It hung in {doing} for {seconds:g} s.") from None
        answer = json.loads(line) if line.endswith(b"\n") else {"error": "its process exited."}
        if "error" in answer:
            self.close()
            raise BrokenError(f"It failed in {doing}: {shorten(answer['error'], 600)}")
        return answer["value"]

    def close(self, patience: float = _CLOSING_SECONDS) -> None:
        """Lets the world close itself, and then ends all that is left of it."""
        if (child := self._child) is None:
            return
        self._child = None
        with suppress(OSError, subprocess.TimeoutExpired):
            assert child.stdin
            child.stdin.close()
            child.wait(patience)
        if child.poll() is None:
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        self._scratch.cleanup()


def _read(stream: IO[bytes], answers: SimpleQueue[bytes]) -> None:
    with stream:
        for line in stream:
            answers.put(line)
    answers.put(b"")
