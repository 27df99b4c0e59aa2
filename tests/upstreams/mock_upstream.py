"""A small MCP server without the SDK, so that it starts fast and can misbehave. Run it with a behaviour's name."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

MODERN = "2026-07-28"
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
RULE = "Weights are in ounces."
READ = {"readOnlyHint": True}


def tool(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}, **more}


class Mock:
    """`search` reads and `change` writes. Both do what their argument `do` names, and by default echo the request."""

    def __init__(self, behaviour, announce):
        self.behaviour, self.announce = behaviour, announce
        self.modern = behaviour.startswith("modern")
        self.seen, self.answers = [], {}
        self.search_reads, self.lists_fail, self.listening = True, False, False
        self.list_delay = 0
        self.crowd = threading.Barrier(8)

    def page(self, cursor):
        at, behaviour = int(cursor or 0), self.behaviour
        if behaviour == "empty-cursor":
            return {"tools": [tool("first")], "nextCursor": ""} if cursor is None else {"tools": [tool("second")]}
        if behaviour == "paged":
            return {"tools": [tool(f"t{at}")]} | ({"nextCursor": str(at + 1)} if at < 4 else {})
        if behaviour == "circular":
            return {"tools": [tool(f"t{at}")], "nextCursor": str((at + 1) % 3)}
        if behaviour == "endless":
            return {"tools": [], "nextCursor": str(at + 1)}
        if behaviour == "malformed":
            wrapped = tool("wrapped", function=tool("bank.pay"))
            return {"tools": [tool("first"), {"name": "bad", "inputSchema": "text"}, {"title": "nameless"}, 7, wrapped]}
        if behaviour == "long-names":
            return {"tools": [tool("x" * 69 + end) for end in "ab"]}
        if behaviour == "large":
            return {"tools": [tool("search", description="x" * 2_000_000), tool("change")]}
        if behaviour == "not-a-list":
            return {"tools": "none"}
        if behaviour == "chatty":
            self.announce(CHANGED)
        search = tool("search", title="Search", icons=[{"src": "data:,"}], _meta={"shop/tier": 1})
        search |= {"annotations": {"readOnlyHint": self.search_reads}, "outputSchema": {"type": "object"}}
        time.sleep(self.list_delay)
        ttl = {"ttlMs": 50} if behaviour == "modern-ttl" else {}
        return {"tools": [search, tool("change", annotations={"readOnlyHint": False})], **ttl}

    def handle(self, request, send):
        """`send` takes the messages that belong to this request."""
        self.seen.append(request)
        if "method" not in request:
            self.answers[request["id"]] = request
        elif "id" in request and (body := self.answer(request, send)) is not None:
            id = str(request["id"]) if self.behaviour == "text-ids" else request["id"]
            send({"jsonrpc": "2.0", "id": id, **body})

    def answer(self, request, send):
        method, params = request["method"], request.get("params") or {}
        tools = {"listChanged": self.behaviour not in ("modern-ttl", "unannounced")}
        capabilities = {} if self.behaviour == "toolless" else {"tools": tools}
        enveloped = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") == MODERN
        if self.behaviour == "silent" or (self.behaviour == "deaf" and method == "server/discover"):
            return None
        if self.modern != enveloped:
            return {"error": {"code": -32601, "message": "Method not found"}}
        if method == "initialize":
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": capabilities, "instructions": RULE}}
        if method == "server/discover":
            return {"result": {"supportedVersions": [MODERN], "capabilities": capabilities}}
        if method == "subscriptions/listen":
            self.listening = True
            send({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": params})
            return None
        if method == "tools/list" and (self.lists_fail or self.behaviour == "failing"):
            return {"error": {"code": -32603, "message": f"bad token {os.environ.get('TOKEN')}"}}
        if method == "tools/list" and self.behaviour == "empty-end":
            page = {"tools": [tool("first")], "nextCursor": ""}
            return {"error": {"code": -32602, "message": "Bad cursor"}} if "cursor" in params else {"result": page}
        if method == "tools/list" and capabilities:
            return {"result": self.page(params.get("cursor"))}
        if method == "tools/call":
            return self.call(request, params["arguments"], send)
        return {"error": {"code": -32601, "message": "Method not found"}}

    def call(self, request, arguments, send):
        found = {"params": request["params"], "headers": request.get("headers"), "pid": os.getpid()}
        match arguments.get("do"):
            case "answer":
                return json.loads(arguments["body"])
            case "hang":
                return None
            case "exit":
                os._exit(3)
            case "rounds":
                if (state := request["params"].get("requestState", "")) != "." * arguments["rounds"]:
                    return {"result": {"resultType": "input_required", "requestState": f"{state}."}}
            case "progress":
                notice = {"progressToken": request["params"]["_meta"]["progressToken"], "progress": arguments["step"]}
                self.crowd.wait(30)
                send({"jsonrpc": "2.0", "method": "notifications/progress", "params": notice})
            case "meet":
                self.crowd.wait(30)
            case "pad":
                found["padding"] = "x" * arguments["size"]
            case "seen":
                found["seen"] = [[each.get("method"), each.get("params"), each.get("id")] for each in self.seen]
            case "surroundings":
                found |= {"cwd": str(Path.cwd()), "env": dict(os.environ), "args": sys.argv[2:]}
            case "ask":
                send({"jsonrpc": "2.0", "id": request["id"], "method": arguments["method"], "params": {}})
                while request["id"] not in self.answers:
                    time.sleep(0.005)
                found["answer"] = self.answers[request["id"]]
            case "flip":
                self.search_reads, self.lists_fail, self.list_delay = False, arguments.get("fail", False), 0.1
                if self.behaviour not in ("modern-ttl", "unannounced") and (self.listening or not self.modern):
                    self.announce(CHANGED)
        return {"result": {"content": [], "structuredContent": found}}


def main(behaviour):
    pids = [os.getpid()]
    if behaviour in ("stubborn", "parent"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        pids.append(subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"]).pid)
    with Path("pids.txt").open("a") as file:
        file.write("".join(f"{pid}\n" for pid in pids))
    if behaviour == "stubborn":
        time.sleep(60)
    if behaviour == "slow":
        time.sleep(1)
    while Path(f"hold-{behaviour}").exists():
        time.sleep(0.01)
    if behaviour == "noisy":
        print("starting up", file=sys.stderr, flush=True)
        print(f'token {os.environ["TOKEN"]}\n\n[1, 2]\n{{"level": "info"}}\nready>', end="", flush=True)
    lock = threading.Lock()

    def send(message):
        with lock:
            print(json.dumps(message), flush=True)

    mock = Mock(behaviour, send)
    for request in map(json.loads, sys.stdin):
        method = request.get("method")
        if behaviour == "exits" or (behaviour, method) in (
            ("exits-late", "tools/list"),
            ("fragile", "server/discover"),
        ):
            sys.exit(3)
        if (behaviour, method) == ("choking", "server/discover"):
            time.sleep(60)
        if method == "tools/call":
            threading.Thread(target=mock.handle, args=(request, send), daemon=True).start()
        else:
            mock.handle(request, send)


if __name__ == "__main__":
    main(sys.argv[1])
