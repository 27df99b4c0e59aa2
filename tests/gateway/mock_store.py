"""A store as an MCP server that takes items in many shapes, accepts every call, and gives its arguments back."""

import json
import sys

TEXT, COUNT, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def record(**properties):
    return {"type": "object", "properties": properties}


def many(element):
    return {"type": "array", "items": element}


LINE = record(sku=TEXT, quantity=COUNT, unit_price=COUNT)
OPTIONS = record(force=FLAG | {"default": True}, limit=COUNT)
SCHEMAS = {
    "order": LINE,
    "order_many": record(skus=many(TEXT), quantities=many(COUNT)),
    "order_lines": record(lines=many({"$ref": "#/$defs/line"})) | {"$defs": {"line": LINE}},
    "order_deep": record(order=record(parcels=many(record(lines=many(record(product=record(id=TEXT), qty=COUNT)))))),
    "order_map": record(items={"type": "object", "additionalProperties": COUNT}),
    "order_variant": record(product_id=COUNT, variation_id=COUNT, quantity=COUNT),
    "order_anything": {"type": "object"},
    "purge": record(options={"anyOf": [{"$ref": "#/$defs/options"}, {"type": "null"}]}, jobs=many(OPTIONS))
    | {"$defs": {"options": OPTIONS}},
    "send": record(to=TEXT, text=TEXT, preview=FLAG, dry_run=FLAG),
    "post": record(text=TEXT, preview=FLAG),
}


def main():
    hints = {"readOnlyHint": False, "destructiveHint": False}
    for request in map(json.loads, sys.stdin):
        arguments = request.get("params", {}).get("arguments", {})
        result = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "store", "version": "1"},
            },
            "tools/list": {"tools": [{"name": n, "inputSchema": s, "annotations": hints} for n, s in SCHEMAS.items()]},
            "tools/call": {"content": [], "structuredContent": {"got": arguments}},
        }.get(request.get("method"))
        if "id" in request:
            body = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    main()
