"""Server processes on fixed ports, and a client light enough to leave the cores to them."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Self, TypeVar

from benchmarks.operations.postgres import free_port
from rsta.core.values import Json, JsonObject
from rsta.store.database import Database
from rsta.store.keys import Keys

RSTA = [sys.executable, "-m", "rsta"]
BANK = {"command": sys.executable, "args": ["-S", str(Path(__file__).parents[2] / "tests/gateway/mock_bank.py")]}
LOST = (OSError, http.client.HTTPException)
_T = TypeVar("_T")


class Connection:
    def __init__(self, port: int, key: str | None = None) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {key}"} if key else {})

    def send(self, path: str, body: Json = None, headers: Mapping[str, str] = {}) -> tuple[int, Json]:
        """A GET without `body`. Raises one of LOST."""
        try:
            content = None if body is None else json.dumps(body).encode()
            self._http.request("GET" if body is None else "POST", path, content, {**self._headers, **headers})
            answer = self._http.getresponse()
            text = answer.read().decode()
        except LOST:
            self.close()
            raise
        return answer.status, json.loads(text) if "json" in answer.headers.get("content-type", "") else text

    def close(self) -> None:
        self._http.close()


class Server:
    """`command` gets `--port`. Entering starts it; `ready` waits for it."""

    def __init__(self, folder: Path, *command: str, **settings: str) -> None:
        self.port, self._folder = free_port(), folder
        self._command = [*(command or (*RSTA, "serve", "--http")), "--port", str(self.port)]
        own = {name: value for name, value in os.environ.items() if not name.startswith(("RSTA_DATA", "OTEL_"))}
        self._environment = own | {"RSTA_DATA_DIR": str(folder / "state")} | settings
        self._errors = folder / f"errors-{self.port}.txt"

    def start(self) -> None:
        with self._errors.open("ab") as errors:
            self.process = subprocess.Popen(self._command, cwd=self._folder, env=self._environment, stderr=errors)

    @property
    def errors(self) -> str:
        return self._errors.read_text()

    def ready(self, path: str = "/readyz") -> Self:
        def answers() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"The server ended: {self.errors}")
            with suppress(*LOST):
                return self.ask(path)[0] < 500
            return False

        until(answers)
        return self

    def ask(self, path: str, body: Json = None, key: str | None = None) -> tuple[int, Json]:
        with closing(Connection(self.port, key)) as connection:
            return connection.send(path, body)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def megabytes(self) -> int:
        found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return round(int(found[1]) * 1024 / 1e6) if found else 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()


def until(look: Callable[[], _T], patience: float = 90) -> _T:
    deadline = time.monotonic() + patience
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"It did not happen within {patience} s.")
        time.sleep(0.05)
    return found


def make_key(database: Database, role: str) -> str:
    authority: JsonObject = {"roles": [role], "principal": {}, "acts_for": ["*"], "delegates": ["*"]}
    return str(Keys(database).create(role, authority, time.time(), None)["key"])


def received(folder: Path) -> list[JsonObject]:
    """The arguments of each call that reached the bank."""
    journal = folder / "calls.jsonl"
    return [json.loads(line)["arguments"] for line in journal.read_text().splitlines()] if journal.exists() else []
