"""Opens the streams to a configured server."""

import errno
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from rsta.config.servers import Server, Transport

# A whole tool list arrives as one event, and large ones outgrow the SDK's 1 MiB.
_MAX_EVENT_BYTES = 64 << 20
_TETHER = Path(__file__).with_name("tether.py")


@asynccontextmanager
async def open_streams(
    server: Server, transport: Transport, folder: Path, on_status: Callable[[int], None]
) -> AsyncIterator[Any]:
    """`on_status` hears every HTTP status, which the SDK's errors leave out. The caller sets the deadline."""

    async def heard(response: httpx2.Response) -> None:
        on_status(response.status_code)

    def http_client(*_: object, **__: object) -> httpx2.AsyncClient:
        headers = {name: value.strip() for name, value in server.headers.items()}
        return httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [heard]})

    url = server.url or ""
    if transport == "stdio":
        # The process's own stderr: `sys.stderr` may have been replaced by something that a child cannot write to.
        async with stdio_client(_parameters(server, folder), errlog=sys.__stderr__ or sys.stderr) as streams:
            yield streams
    elif transport == "sse":
        async with sse_client(url, httpx_client_factory=http_client, max_sse_event_size=_MAX_EVENT_BYTES) as streams:
            yield streams
    else:
        async with (
            http_client() as client,
            streamable_http_client(url, http_client=client, max_sse_event_size=_MAX_EVENT_BYTES) as streams,
        ):
            yield streams


def _parameters(server: Server, folder: Path) -> StdioServerParameters:
    cwd = (folder / (server.cwd or "")).absolute()
    if not cwd.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, "its working folder does not exist")
    command = server.command or ""
    if sys.platform == "win32":  # There the SDK puts the server in a job, which ends with rsta.
        return StdioServerParameters(command=command, args=server.args, env=server.env, cwd=cwd)
    program = shutil.which(cwd / command if os.sep in command else command, path=server.env.get("PATH"))
    if program is None:
        raise FileNotFoundError(errno.ENOENT, "its command is not found, or is not executable")
    tethered = ["-I", "-S", str(_TETHER), str(os.getpid()), str(Path(program).absolute()), *server.args]
    return StdioServerParameters(command=sys.executable, args=tethered, env=server.env, cwd=cwd)
