"""A PostgreSQL server of one's own, in a temporary folder and on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

import psycopg


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class PostgresServer:
    def __init__(self, *, durable: bool = True) -> None:
        self.port, self._durable = free_port(), durable
        self._folder = Path(tempfile.mkdtemp(prefix="rsta-postgres-"))
        self._as: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if self._as:
            shutil.chown(self._folder, "nobody")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str((programs() or Path()) / program), "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._as)

    def start(self) -> None:
        settings = f"-h 127.0.0.1 -p {self.port} -k '' {'' if self._durable else '-F'}"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={settings}")

    def crash(self) -> None:
        """Without a checkpoint, so the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self) -> str:
        name, server = f"log_{secrets.token_hex(4)}", f"postgresql://rsta@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __enter__(self) -> Self:
        self._run("initdb", "--username=rsta", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)
