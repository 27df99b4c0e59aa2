"""One case of a world as a real MCP server, and as a service with rsta in front of it."""

import json
import sys
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server import Server

from rsta.core.errors import ConfigError
from rsta.core.values import compact
from rsta.taskcards.experiments.jobs import FIRST_TESTED
from rsta.taskcards.experiments.plan import find_world
from rsta.taskcards.simulation.mechanics import carry_out, draw, truth
from rsta.taskcards.simulation.moves import Move
from rsta.taskcards.simulation.perturbations import behind_gateway
from rsta.taskcards.simulation.service_files import write_service
from rsta.taskcards.simulation.turns import Position

_SERVER = "world"


def export_case(name: str, seed: int, episode: int, folder: Path) -> tuple[Path, str]:
    """Its rsta.yaml and its task."""
    world = find_world(name)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConfigError(f"{folder} is not an empty folder. Name a new one.")
    case = draw(world, str(seed), FIRST_TESTED + episode)
    arguments = ["-m", "rsta", "worlds", "serve", name, "--seed", str(seed), "--episode", str(episode)]
    server = {"command": sys.executable, "args": arguments, "timeout": 60}
    server |= {"cwd": str(Path.cwd())} if ":" in name else {}
    head = f"mcpServers:\n  {_SERVER}: {json.dumps(server)}\n"
    try:
        return write_service(folder, behind_gateway(world, _SERVER), [case], head=head), case.task
    except OSError as error:
        raise ConfigError(f"{folder} cannot be written: {error.strerror}. Name another folder.") from None


def server_of(name: str, seed: int, episode: int) -> Server[Any]:
    """The state lasts as long as the process. Its client is the agent, so no principal is played and nothing scored."""
    world, position = find_world(name), Position()
    case = draw(world, str(seed), FIRST_TESTED + episode)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in world.tools])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        nonlocal position
        reply = carry_out(world, case, position, Move.of("call", params.name, **params.arguments or {}), truth(case))
        position, result = reply.position, reply.result or {}
        content: list[Any] = [types.TextContent(text=compact(result))]
        return types.CallToolResult(content=content, structured_content=result, is_error=bool(result.get("error")))

    return Server(name, instructions=f"The task: {case.task}", on_list_tools=list_tools, on_call_tool=call_tool)
