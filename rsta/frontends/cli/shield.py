"""rsta shield"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rsta.core.errors import ConfigError
from rsta.frontends.cli.options import ConfigOption
from rsta.frontends.cli.serve import closed_on_signal


def shield(
    server: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL | -- COMMAND...]", help="The MCP server. Default: the mcpServers of --config."),
    ] = None,
    principal: Annotated[str, typer.Option(metavar="ID", help="Whose memory to use.")] = "me",
    rerank: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="The tools whose lists to order. Default: those that search or recommend."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Stand in front of someone else's MCP server, on stdio, and order its results for the principal."""
    import anyio
    from pydantic import ValidationError

    from rsta.config.loader import load_config
    from rsta.config.servers import Server
    from rsta.gateway.thread_pools import ThreadPools
    from rsta.mcp_server.shield import ShieldServer
    from rsta.mcp_server.streams import serve_stdio
    from rsta.wiring import build_pipeline, build_service, shield_of

    file = load_config(config)
    servers = dict(file.config.servers)
    if server:
        is_address = server[0].lower().startswith(("http://", "https://"))
        try:
            servers["server" if is_address else re.sub(r"[^\w-]+", "-", Path(server[0]).name) or "server"] = (
                Server(url=server[0]) if is_address else Server(command=server[0], args=server[1:], timeout=60)
            )
        except ValidationError as error:
            raise ConfigError(f"That names no server: {error.errors()[0]['msg']}.") from None
    if not servers:
        raise ConfigError("There is no server to stand in front of. Add its URL, or its command after --.")
    file = replace(file, config=file.config.model_copy(update={"servers": servers, "expose": "passthrough"}))
    with build_service(file, build_pipeline(file, [])) as service, closed_on_signal(service):
        pools = ThreadPools(file.config.limits, sheds=False)
        anyio.run(serve_stdio, ShieldServer(service, shield_of(service, principal), pools, rerank or []))
