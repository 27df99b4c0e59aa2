"""rsta serve"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rsta.core.errors import ConfigError
from rsta.frontends.cli.logs import announce
from rsta.frontends.cli.options import ConfigOption, ToolsOption
from rsta.frontends.cli.train import training_beside
from rsta.frontends.cli.workers import ServerProcesses, listen, report_to_parent

if TYPE_CHECKING:
    from rsta.gateway.thread_pools import ThreadPools
    from rsta.mcp_server.server import RstaServer
    from rsta.service import Service

_OPEN_FILES = 10_240


def serve(
    config: ConfigOption = None,
    tools: ToolsOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve MCP at /mcp and REST under /v1.")] = False,
    host: Annotated[
        str | None, typer.Option(help="With --http. Default: 127.0.0.1. Beyond loopback, callers need tokens.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --http. Default: 8000; 0 takes a free one.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="With --http: processes, best one for each core. Default: 1.")
    ] = None,
    listener: Annotated[int | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve slates over MCP: on stdio, or with --http beside the REST routes and the console."""
    for flag, value in {"--port": port, "--host": host, "--workers": workers}.items():
        if value is not None and not http:
            raise ConfigError(f"{flag} is for --http. Add --http, or leave out {flag} to serve on stdio.")
    host, port = (host or "127.0.0.1").strip("[]"), 8000 if port is None else port
    if workers and workers > 1:
        _supervise(config, tools or [], host, port, workers)

    gc.disable()  # start-up makes no garbage worth looking for
    import anyio

    from rsta.config.loader import load_config
    from rsta.gateway.thread_pools import ThreadPools
    from rsta.mcp_server.server import RstaServer
    from rsta.mcp_server.streams import serve_stdio
    from rsta.wiring import build_pipeline, build_service

    file = load_config(config)
    pipeline = build_pipeline(file, tools or [])
    trainer = training_beside(file) if listener is None else nullcontext()
    with build_service(file, pipeline) as service, closed_on_signal(service), trainer:
        # On stdio there is one caller, who holds up nobody else.
        pools = ThreadPools(file.config.limits, sheds=http)
        server = RstaServer(service, pools)
        if http:
            _serve_http(service, server, pools, host, port if listener is None else socket.socket(fileno=listener))
        else:
            _tune_interpreter()
            anyio.run(serve_stdio, server)


def _supervise(config: Path | None, tools: list[Path], host: str, port: int, count: int) -> NoReturn:
    from rsta.config.loader import load_config
    from rsta.store.database import opened

    if sys.platform == "win32":
        raise ConfigError("--workers needs Linux or macOS. Start one `rsta serve` for each port instead.")
    file = load_config(config)
    with opened():
        listeners = listen(host, port, count)
    files = [*([f"--config={config}"] if config else []), *(f"--tools={path}" for path in tools)]
    running = ServerProcesses(
        [sys.executable, "-m", "rsta", "serve", *files, "--http", f"--host={host}", "--listener"], listeners
    )
    try:
        if running.have_started():
            _say_where(_address(host, listeners[0]))
            with training_beside(file):
                running.keep_running()
    finally:
        code = running.stop()
    raise typer.Exit(code)


def _tune_interpreter() -> None:
    # What start-up made lives for good and a request makes few cycles, so frequent collection only stalls requests.
    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000, 20, 100)
    # The encoder's thread needs the lock for an instant between texts, and would otherwise wait 5 ms each time.
    sys.setswitchinterval(0.0005)


def _allow_many_connections() -> None:
    """Each call that waits for a decision keeps a socket open, and the usual limit is 256 or 1,024 files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard), hard))


@contextmanager
def closed_on_signal(service: "Service") -> Iterator[None]:
    """Ends the process as the signal would have, but with the log closed and the last spans sent.

    An exception would not do: unwinding waits for the thread that reads stdin. uvicorn first finishes its requests,
    then passes the signal on to this handler.
    """
    from rsta.core.telemetry.export import finish_export

    def stop(number: int, _: object) -> None:
        for each in before:
            signal.signal(each, signal.SIG_DFL)
        service.close()
        finish_export()
        signal.raise_signal(number)
        os._exit(128 + number)  # a container's first process is immune to the default action

    before = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    for number in before:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _serve_http(
    service: "Service", server: "RstaServer", pools: "ThreadPools", host: str, port: int | socket.socket
) -> None:
    """A worker gets a socket in place of a port."""
    import uvicorn

    from rsta.frontends.http.app import Front, build_app
    from rsta.frontends.http.shutdown import DrainingServer, Traffic
    from rsta.frontends.http.sites import Sites, is_loopback
    from rsta.frontends.http.tokens import Tokens
    from rsta.mcp_server.streams import parseable

    settings, tokens = service.config.http, Tokens(service.keys, service.config.auth)
    if not tokens.required and not all(map(is_loopback, [host, *Sites(settings, host).names])):
        raise ConfigError(
            "Beyond loopback (by --host, `http.url` or `http.hosts`) callers need tokens, and there are none. "
            "Make one with `rsta keys create NAME`, or name your issuer under `auth:`."
        )
    is_worker = isinstance(port, socket.socket)
    listener = port if isinstance(port, socket.socket) else listen(host, port, 1)[0]
    address = (settings.url or _address(host, listener)).rstrip("/")
    if settings.url or is_loopback(host):
        service.announcer.address = address
    # A session lives in one process, and the client's next request may reach another.
    stateless = is_worker or service.database.is_on_a_server if settings.stateless is None else settings.stateless
    front = Front(address, Sites(settings, host), tokens, pools, Traffic(), stateless)
    app = build_app(service, server, parseable, front)
    _tune_interpreter()
    _allow_many_connections()
    if is_worker:
        report_to_parent()
    else:
        _say_where(_address(host, listener))
    # Longer than a load balancer's usual minute, so that it is the one to close an idle connection.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3, timeout_keep_alive=75)
    DrainingServer(config, front.traffic, settings.grace, service.waiting_room.close).run([listener])


def _address(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _say_where(address: str) -> None:
    announce(f"rsta serves MCP at {address}/mcp, REST docs at {address}/docs and the console at {address}/console")
