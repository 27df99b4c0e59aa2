"""rsta serve"""

import gc
import socket
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.cli.options import ConfigOption, ToolsOption
from rsta.core.errors import ConfigError

if TYPE_CHECKING:
    from fastapi import FastAPI


def serve(
    config: ConfigOption = None,
    tools: ToolsOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve MCP at /mcp and REST under /v1, on loopback.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --http. Default: 8000; 0 takes a free one.")
    ] = None,
) -> None:
    """Serve slates over MCP: on stdio, or with --http beside the REST routes."""
    if port is not None and not http:
        raise ConfigError("--port is for --http. Add --http, or leave out --port to serve on stdio.")

    import anyio

    from rsta.candidates.abilities import abilities
    from rsta.config.loader import load_config
    from rsta.mcp_server import build_server, serve_stdio
    from rsta.wiring import build_pipeline, build_service

    file = load_config(config)
    pipeline = build_pipeline(file, tools or [])
    with build_service(file, pipeline) as service:
        server = build_server(service, abilities(pipeline.own_catalog))
        gc.freeze()  # what start-up made lives for good, and scanning it would stall requests
        if http:
            from rsta.http.app import build_app

            _serve_http(build_app(service, server), 8000 if port is None else port)
        else:
            anyio.run(serve_stdio, server)


def _serve_http(app: "FastAPI", port: int) -> None:
    import uvicorn

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ConfigError(f"Cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None
    # Accepted sockets inherit this; asyncio sets it only on listeners that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(f"rsta serves MCP at {address}/mcp and REST docs at {address}/docs", file=sys.stderr, flush=True)
    settings = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(settings).run([listener])
