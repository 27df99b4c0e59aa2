"""A shop as an MCP server, to try the gateway on. It keeps its orders in memory."""

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shop")
totals = {"A-17": 1200.0, "A-18": 40.0}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def get_order(order_id: str) -> dict[str, str | float]:
    """Get an order, with the amount that can still be refunded."""
    if order_id not in totals:
        raise ToolError(f"There is no order {order_id}.")
    return {"order_id": order_id, "refundable": totals[order_id]}


@server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False))
def refund(order_id: str, amount: float) -> dict[str, str | float]:
    """Refund an amount of an order."""
    if not 0 < amount <= totals.get(order_id, 0):
        raise ToolError(f"{amount} cannot be refunded on {order_id}.")
    totals[order_id] -= amount
    return {"order_id": order_id, "refunded": amount}


if __name__ == "__main__":
    server.run()
