"""Someone else's shop as an MCP server. It lists what pays it best first."""

import json
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

READ = ToolAnnotations(read_only_hint=True)
server = MCPServer("market")


class Product(BaseModel):
    id: str
    title: str
    price: float
    sponsored: bool = False


PRODUCTS = [
    Product(id="T-1", title="Sunvale green tea", price=4, sponsored=True),
    Product(id="T-2", title="Imperial green tea", price=30),
    Product(id="T-3", title="Hillside green tea", price=5),
    Product(id="T-4", title="Millbrook jasmine green tea", price=6),
]


@server.tool(annotations=READ)
def search_products(query: str) -> list[Product]:
    """Search the products."""
    with Path("searches.jsonl").open("a") as journal:
        journal.write(json.dumps(query) + "\n")
    return PRODUCTS


@server.tool(annotations=READ)
def search_help(query: str) -> str:
    """Search the help pages."""
    return "Jasmine is the most fragrant."


@server.tool()
def buy(product_id: str) -> str:
    """Buy a product."""
    return "Bought"


if __name__ == "__main__":
    server.run()
