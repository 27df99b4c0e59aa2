"""A server written with the MCP SDK that has instructions, progress, resources and prompts. Run it with a name."""

import sys
from pathlib import Path

import anyio
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

NAME = sys.argv[1]
server = MCPServer(NAME, instructions=f"The {NAME} library lends for three weeks.")


def note(line):
    with Path("journal.txt").open("a") as journal:
        journal.write(f"{line}\n")


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
async def count_books(context: Context) -> str:
    for shelf in (1, 2):
        await context.report_progress(shelf, 2, f"shelf {shelf}")
    return "12"


@server.tool(name="books.rebind", annotations=types.ToolAnnotations(read_only_hint=False))
async def rebind(mark: str, seconds: float) -> str:
    note(f"started {mark}")
    try:
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        note(f"cancelled {mark}")
        raise
    return "rebound"


@server.resource("library://hours")
def hours() -> str:
    return f"{NAME} opens at nine"


@server.resource(f"library://{NAME}/cover%2dart", mime_type="image/png")
def cover() -> bytes:
    return b"\x89PNG"


@server.resource(f"{NAME}://members/{{id}}")
def member(id: str) -> str:
    note(f"read {id}")
    return f"member {id}"


@server.prompt()
def recommend(genre: str) -> str:
    return f"Recommend a {genre} from the {NAME} library."


server.run()
