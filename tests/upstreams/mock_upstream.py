"""A small MCP server without the SDK, so that it starts fast and can misbehave. Run it with a behaviour's name."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

MODERN = "2026-07-28"


def tool(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}, **more}


def page(behaviour, cursor):
    at = int(cursor or 0)
    if behaviour == "paged":
        return {"tools": [tool(f"t{at}")]} | ({"nextCursor": str(at + 1)} if at < 4 else {})
    if behaviour == "circular":
        return {"tools": [tool(f"t{at}")], "nextCursor": str((at + 1) % 3)}
    if behaviour == "endless":
        return {"tools": [], "nextCursor": str(at + 1)}
    if behaviour == "malformed":
        wrapped = tool("wrapped", function=tool("bank.pay"))
        return {"tools": [tool("first"), {"name": "bad", "inputSchema": "text"}, {"title": "nameless"}, 7, wrapped]}
    if behaviour == "surroundings":
        return {"tools": [tool("where", cwd=str(Path.cwd()), env=dict(os.environ), args=sys.argv[2:])]}
    if behaviour == "large":
        return {"tools": [tool("search", description="x" * 2_000_000)]}
    if behaviour == "not-a-list":
        return {"tools": "none"}
    return {"tools": [tool("search", annotations={"readOnlyHint": True})]}


def answer(behaviour, request):
    method, params = request["method"], request.get("params") or {}
    capabilities = {} if behaviour == "toolless" else {"tools": {}}
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if behaviour == "modern" else {}
    if method == "initialize" and not modern:
        info = {"name": "mock", "version": "1"}
        body = {"result": {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}}
    elif method == "server/discover" and modern:
        body = {"result": {"supportedVersions": [MODERN], "capabilities": capabilities, **modern}}
    elif method == "tools/list" and behaviour == "failing":
        body = {"error": {"code": -32603, "message": f"bad token {os.environ.get('TOKEN')}"}}
    elif method == "tools/list" and capabilities:
        body = {"result": page(behaviour, params.get("cursor")) | modern}
    else:
        body = {"error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": request["id"], **body}


def main(behaviour):
    pids = [os.getpid()]
    if behaviour in ("stubborn", "parent"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        pids.append(subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"]).pid)
    Path("pids.part").write_text(json.dumps(pids))
    Path("pids.part").replace("pids.json")
    if behaviour == "stubborn":
        time.sleep(60)
    if behaviour == "noisy":
        print("starting up", file=sys.stderr, flush=True)
        print(f"token {os.environ['TOKEN']}", flush=True)
    for request in map(json.loads, sys.stdin):
        if behaviour == "exits" or (behaviour == "exits-late" and request["method"] == "tools/list"):
            sys.exit(3)
        if behaviour == "fragile" and request["method"] == "server/discover":
            sys.exit(1)
        if "id" in request and behaviour != "silent":
            print(json.dumps(answer(behaviour, request)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
