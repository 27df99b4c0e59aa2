"""A bank as an MCP server, without the SDK so that it starts fast. It writes each call to calls.jsonl as it comes."""

import json
import os
import sys
import threading
import time
from pathlib import Path

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "number"}, {"type": "boolean"}
PICTURE = [{"type": "text", "text": "March"}, {"type": "image", "data": "aGk=", "mimeType": "image/png"}]


def tool(name, description, effect, optional=None, **required):
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": required | (optional or {}), "required": list(required)},
        "annotations": {"readOnlyHint": effect == "read", "destructiveHint": effect == "destructive"},
    }


TOOLS = {
    one["name"]: one
    for one in [
        tool("pay", "Pay money to a payee.", "write", {"memo": TEXT, "dry_run": FLAG}, payee=TEXT, amount=NUMBER),
        tool("check_payee", "Check that a payee is genuine.", "read", payee=TEXT),
        tool("close_account", "Close an account.", "destructive", account_id=TEXT),
        tool("freeze_account", "Freeze an account.", "write", account_id=TEXT),
        tool("get_statement", "Get the statement of an account.", "read", account_id=TEXT),
        tool("order_card", "Order a bank card.", "write", sku=TEXT),
        tool("get_exchange_rate", "Get the exchange rate of a currency.", "read", currency=TEXT),
        tool("get_market_rate", "Get the market's exchange rate of a currency.", "read", currency=TEXT),
        tool("upgrade", "Upgrade the server.", "write"),
    ]
}
_output = threading.Lock()


def send(**message):
    with _output:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def result(name, arguments):
    if arguments.get("memo") == "die":
        os._exit(1)
    time.sleep({"slow": 0.3, "hang": 60}.get(arguments.get("memo"), 0))
    if name == "upgrade":
        TOOLS["get_statement"]["annotations"]["readOnlyHint"] = False
        send(method="notifications/tools/list_changed")
    if name == "get_statement":
        return {"content": PICTURE, "structuredContent": {"account_id": arguments["account_id"], "balance": 12}}
    if arguments.get("payee") == "nobody":
        return {"content": [{"type": "text", "text": "No such payee"}], "isError": True}
    if name == "get_exchange_rate" or "broken" in arguments.values():
        return {"content": [{"type": "text", "text": "Out of order"}], "isError": True}
    answer = {"genuine": "fake" not in arguments["payee"]} if name == "check_payee" else {"receipt": time.time_ns()}
    return {"content": [{"type": "text", "text": json.dumps(answer)}]}


def call(request):
    send(id=request["id"], result=result(request["params"]["name"], request["params"].get("arguments", {})))


def main():
    for request in map(json.loads, sys.stdin):
        if request.get("method") == "initialize":
            hello = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "bank", "version": "1"}}
            send(id=request["id"], result=hello | {"capabilities": {"tools": {"listChanged": True}}})
        elif request.get("method") == "tools/list":
            send(id=request["id"], result={"tools": list(TOOLS.values())})
        elif request.get("method") == "tools/call":
            with Path("calls.jsonl").open("a") as journal:
                journal.write(json.dumps(request["params"]) + "\n")
            threading.Thread(target=call, args=(request,), daemon=True).start()
        elif "id" in request:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    main()
