"""rsta serve"""

import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.cli.options import ConfigOption, ToolsOption
from rsta.cli.train import training_beside
from rsta.core.errors import ConfigError

if TYPE_CHECKING:
    from rsta.gateway.service import Service
    from rsta.mcp_server.server import RstaServer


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
) -> None:
    """Serve slates over MCP: on stdio, or with --http beside the REST routes."""
    if (port is not None or host is not None) and not http:
        flag = "--port" if port is not None else "--host"
        raise ConfigError(f"{flag} is for --http. Add --http, or leave out {flag} to serve on stdio.")

    gc.disable()  # start-up makes no garbage worth looking for
    import anyio

    from rsta.config.loader import load_config
    from rsta.mcp_server.server import RstaServer
    from rsta.mcp_server.streams import serve_stdio
    from rsta.wiring import build_pipeline, build_service

    file = load_config(config)
    pipeline = build_pipeline(file, tools or [])
    with build_service(file, pipeline) as service, _closed_on_signal(service), training_beside(file):
        server = RstaServer(service)
        _tune_interpreter()
        if http:
            _serve_http(service, server, (host or "127.0.0.1").strip("[]"), 8000 if port is None else port)
        else:
            anyio.run(serve_stdio, server)


def _tune_interpreter() -> None:
    # What start-up made lives for good and a request makes few cycles, so frequent collection only stalls requests.
    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000, 20, 100)
    # The encoder's thread needs the lock for an instant between texts, and would otherwise wait 5 ms each time.
    sys.setswitchinterval(0.0005)


@contextmanager
def _closed_on_signal(service: "Service") -> Iterator[None]:
    """Ends the process as the signal would have, but with the log closed and the last spans sent.

    An exception would not do: unwinding waits for the thread that reads stdin. uvicorn first finishes its requests,
    then passes the signal on to this handler.
    """
    from rsta.traces.spans import finish_export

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


def _serve_http(service: "Service", server: "RstaServer", host: str, port: int) -> None:
    import uvicorn

    from rsta.http.app import build_app
    from rsta.http.sites import Sites, is_loopback
    from rsta.http.tokens import Tokens
    from rsta.mcp_server.streams import parseable

    settings, tokens = service.config.http, Tokens(service.keys, service.config.auth)
    if not tokens.required and not all(map(is_loopback, [host, *Sites(settings, host).names])):
        raise ConfigError(
            "Beyond loopback (by --host, `http.url` or `http.hosts`) callers need tokens, and there are none. "
            "Make one with `rsta keys create NAME`, or name your issuer under `auth:`."
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ConfigError(
            f"Cannot listen on port {port} of {host} ({cause}). Choose another with --port or --host."
        ) from None
    # Accepted sockets inherit this; asyncio sets it only on listeners that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    own = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    address = (settings.url or own).rstrip("/")
    if settings.url or is_loopback(host):
        service.executor.announcer.address = address
    app = build_app(service, server, parseable, Sites(settings, host), tokens, address)
    print(f"rsta serves MCP at {own}/mcp and REST docs at {own}/docs", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)).run([listener])
