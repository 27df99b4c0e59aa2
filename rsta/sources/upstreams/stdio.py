"""A server that runs as a child process."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rsta.config.servers import Server
from rsta.core.values import JsonObject
from rsta.sources.upstreams import faults
from rsta.sources.upstreams.faults import ClosedError, NotMcpError, TooLargeError, UnsentError, UpstreamError
from rsta.sources.upstreams.wire import Wire, decoded, encoded

_TETHER = Path(__file__).with_name("tether.py")
_GRACE_SECONDS = 0.5
_EDGE = 200
_ID_FIRST = re.compile(
    rb'\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*"?(\d+)"?\s*,\s*"(?:jsonrpc|result|error)"'
)
_ID_LAST = re.compile(rb'"id"\s*:\s*"?(\d+)"?\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*\Z')

if sys.platform == "win32":
    _INHERITED = ("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROGRAMFILES")
    _INHERITED += ("SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "WINDIR")
else:
    _INHERITED = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")


class StdioWire(Wire, asyncio.SubprocessProtocol):
    """Carries JSON-RPC over a child process's standard input and output."""

    def __init__(self, server: Server, folder: Path) -> None:
        super().__init__()
        self._server, self._folder = server, folder
        self._process: asyncio.SubprocessTransport | None = None
        self._exited = asyncio.Event()
        self._line = bytearray()
        self._too_long = False

    async def open(self) -> None:
        cwd = (self._folder / (self._server.cwd or "")).absolute()
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | self._server.env
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *self._command(cwd), cwd=cwd, env=env, stderr=None, start_new_session=True
            )
        except OSError as error:
            raise _cannot_start(error.strerror) from None

    def _command(self, cwd: Path) -> list[str]:
        if not cwd.is_dir():
            raise _cannot_start("its working folder does not exist")
        command = self._server.command or ""
        program = shutil.which(cwd / command if os.sep in command else command, path=self._server.env.get("PATH"))
        if program is None:
            raise _cannot_start("its command is not found, or is not executable")
        tether = [] if sys.platform == "win32" else [sys.executable, "-I", "-S", str(_TETHER), str(os.getpid())]
        return [*tether, str(Path(program).absolute()), *self._server.args]

    def start_request(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        self._write(message)

    async def send(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        self._write(message)

    def _write(self, message: JsonObject) -> None:
        pipe = self._process and self._process.get_pipe_transport(0)
        if isinstance(pipe, asyncio.WriteTransport) and not pipe.is_closing():
            pipe.write(encoded(message) + b"\n")
            if not pipe.is_closing():
                return
        error = _exited()
        self.end(error, spare_requests=True)
        raise UnsentError(error.cause, error.remedy)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._process = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        *finished, rest = data.split(b"\n")
        for part in finished:
            self._add(part)
            self._take_line()
        self._add(rest)

    def _add(self, part: bytes) -> None:
        self._line += part
        if len(self._line) > faults.MAX_BYTES or self._too_long:
            self._too_long = True
            del self._line[_EDGE:-_EDGE]

    def _take_line(self) -> None:
        line, too_long = bytes(self._line), self._too_long
        self._line, self._too_long = bytearray(), False
        message = None if too_long else decoded(line)
        if message is None and not too_long and (start := line.find(b'{"')) > 0:
            message = decoded(line[start:])  # after a banner that has no line break
        if message is not None:
            self.receive(message)
        elif (too_long or b'"jsonrpc"' in line) and (found := _ID_FIRST.match(line) or _ID_LAST.search(line[-_EDGE:])):
            self.fail(found[1].decode(), TooLargeError() if too_long else NotMcpError())

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._take_line()
            self.end(_exited())

    def process_exited(self) -> None:
        self._exited.set()

    async def close(self) -> None:
        self.end(ClosedError("was disconnected"))
        await self.tasks.cancel()
        if (process := self._process) is None:
            return
        if pipe := process.get_pipe_transport(0):
            pipe.close()
        try:
            if not await self._exits_soon():
                _signal(process, kill=False)
                await self._exits_soon()
        finally:  # Also when closing is cut short: the transport would kill only the tether.
            if not self._exited.is_set():
                _signal(process, kill=True)
                await self._exits_soon()
            process.close()

    async def _exits_soon(self) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), _GRACE_SECONDS)
        return self._exited.is_set()


def _signal(process: asyncio.SubprocessTransport, *, kill: bool) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.get_pid(), signal.SIGKILL if kill else signal.SIGTERM)


def _cannot_start(why: str | None) -> UpstreamError:
    return UnsentError(f"cannot be started: {why}", "Check its `command` and `cwd`; arguments belong in `args`.")


def _exited() -> ClosedError:
    return ClosedError("exited", "See what it wrote to stderr, and check its `args` and `env`.")
