"""The mock server on HTTP. `/mcp` is streamable HTTP; `/sse` and `/messages` are the older transport."""

import json
import queue
from contextlib import contextmanager, suppress

from mock_upstream import Mock
from upstream_kit import Handler, serving


class McpHandler(Handler):
    def post(self):
        server, path = self.server, self.path.partition("?")[0]
        request = json.loads(self.body()) | {"headers": {name.lower(): value for name, value in self.headers.items()}}
        method = request.get("method")
        do = request.get("params", {}).get("arguments", {}).get("do")
        if not server.admits(self.headers["Authorization"]):
            self.reply(401, {"error": f"bad credentials: {self.headers['Authorization']}"})
        elif path == "/moved":
            self.start(307, Location="/mcp")
        elif path == "/messages":
            self.start(202)
            self.wfile.flush()
            server.mock.handle(request, server.events.put)
        elif path != "/mcp":
            self.start(405 if path == "/sse" else 404)
        elif not server.mock.modern and method != "initialize" and self.headers["Mcp-Session-Id"] != server.session:
            error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "No valid session ID"}}
            self.reply(server.lost_status if self.headers["Mcp-Session-Id"] else 400, error)
        elif do == "status":
            self.reply(request["params"]["arguments"]["status"], "busy", Retry_After="7")
        elif method is None or "id" not in request:
            server.mock.handle(request, None)
            self.start(202)
        elif do == "exit":
            server.mock.seen.append(request)
        elif do == "resume":
            self.start(200, "text/event-stream")
            self.wfile.write(b"id: first\nretry: 10\ndata:\n\n")
            server.mock.handle(request, server.resumed.put)
        elif method in ("tools/call", "subscriptions/listen") or server.mock.behaviour in ("large", "silent"):
            self.start(200, "text/event-stream", Mcp_Session_Id=server.session)
            server.mock.handle(request, self.event)
            if method == "subscriptions/listen":
                self.stream(server.events)
            elif do == "hang" or server.mock.behaviour == "silent":
                self.rfile.read(1)
                server.hung_up.append(request["id"])
        else:
            self.start(200, Mcp_Session_Id=server.session, Set_Cookie="replica=2; Path=/")
            server.mock.handle(request, lambda message: self.wfile.write(json.dumps(message).encode()))

    def get(self):
        path = self.path.partition("?")[0]
        if not self.server.admits(self.headers["Authorization"]):
            self.start(401)
        elif path not in ("/sse", "/mcp"):
            self.start(404)
        else:
            if path == "/sse":  # A stream that its client has left must not take the next one's answers.
                self.server.events = queue.Queue()
            self.start(200, "text/event-stream")
            if path == "/sse":
                self.wfile.write(f"event: endpoint\ndata: {self.server.endpoint}\n\n".encode())
            self.stream(self.server.resumed if self.headers["Last-Event-Id"] == "first" else self.server.events)

    def delete(self):
        self.server.ended.append(self.headers["Mcp-Session-Id"])
        self.start(200)

    def stream(self, events):
        """None ends the stream."""
        while not self.server.done.is_set():
            with suppress(queue.Empty):
                if (message := events.get(timeout=0.02)) is None:
                    return
                self.event(message)

    def event(self, message):
        self.wfile.write(f"event: message\ndata: {json.dumps(message)}\n\n".encode())


@contextmanager
def mcp_on_http(behaviour="legacy", port=0):
    state = {"session": "one", "lost_status": 404, "endpoint": "/messages", "admits": lambda _: True}
    lists = {"events": queue.Queue(), "resumed": queue.Queue(), "hung_up": [], "ended": []}
    with serving(McpHandler, port, **state, **lists) as server:
        server.mock = Mock(behaviour, lambda message: server.events.put(message))
        yield server
