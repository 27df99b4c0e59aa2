"""A PostgreSQL server of one's own and a pooler for it, in a temporary folder and on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def pooler_program() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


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

    @contextmanager
    def pooled(self, url: str, connections: int) -> Iterator[str]:
        """The address of that database behind PgBouncer, which lends a connection for one transaction at a time."""
        port = free_port()
        settings = self._folder / f"pooler-{port}.ini"
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=rsta\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {connections}\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([pooler_program() or "pgbouncer", "--quiet", str(settings)], **self._as) as pooler:
            try:
                while not _listens(port):
                    if pooler.poll() is not None:
                        raise RuntimeError(f"PgBouncer ended with status {pooler.returncode}.")
                    time.sleep(0.02)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def __enter__(self) -> Self:
        self._run("initdb", "--username=rsta", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)
