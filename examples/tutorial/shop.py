"""The tutorial's shop, as an MCP server. It only pretends, and keeps nothing."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("shop")
READS = ToolAnnotations(read_only_hint=True)
WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False)


@server.tool(annotations=READS)
def inspect_return(order_id: str) -> dict[str, bool]:
    """Have the warehouse open the box that came back."""
    return {"complete": order_id != "A-19"}


@server.tool(annotations=WRITES)
def refund(order_id: str, amount: float) -> dict[str, str | float]:
    """Refund an amount of an order."""
    return {"order_id": order_id, "refunded": amount}


@server.tool(annotations=WRITES)
def send_replacement(order_id: str) -> str:
    """Send a replacement for an order by post."""
    return f"A replacement for {order_id} is in the post."


@server.tool(annotations=WRITES)
def book_courier(order_id: str) -> str:
    """Book a courier who brings a replacement."""
    return f"A courier is booked for {order_id}."


if __name__ == "__main__":
    server.run()
