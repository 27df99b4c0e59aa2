import json
import logging
import queue
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from mock_upstream import answer

from rsta.config.servers import Server
from rsta.upstreams.listing import UpstreamError, list_server

SECRET = "s3cr3t-value"


class Handler(BaseHTTPRequestHandler):
    """The path names the behaviour. `/sse` and `/messages` are the older two-endpoint transport."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        behaviour = self.path[1:].partition("?")[0]
        if self.headers["Authorization"] != f"Bearer {SECRET}":
            self.start(401)
        elif behaviour == "silent":
            self.server.done.wait()
        elif behaviour in ("sse", "absent"):
            self.start(405 if behaviour == "sse" else 404)
        elif "id" not in request:
            self.start(202)
        elif behaviour == "messages":
            self.start(202)
            self.server.events.put(answer("paged", request))
        elif behaviour == "large":
            self.start(200, "text/event-stream")
            self.event("message", json.dumps(answer(behaviour, request)))
        else:
            self.start(200)
            self.wfile.write(json.dumps(answer(behaviour, request)).encode())

    def do_GET(self):
        if not self.path.startswith("/sse"):
            self.start(405)
            return
        self.start(200, "text/event-stream")
        self.event("endpoint", "/messages")
        for message in iter(self.server.events.get, None):
            self.event("message", json.dumps(message))

    def start(self, status, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def event(self, name, data):
        self.wfile.write(f"event: {name}\ndata: {data}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.done, server.events = threading.Event(), queue.Queue()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.done.set()
        server.events.put(None)
        server.shutdown()


def names(url, token=SECRET, **more):
    server = Server(url=f"{url}?key={SECRET}", headers={"Authorization": f"Bearer {token}"}, **more)
    return [tool["name"] for tool in list_server("shop", server, Path.cwd())]


@pytest.mark.parametrize("behaviour", ["legacy", "modern", "large"])
def test_a_server_on_http_is_listed_with_its_headers(address, behaviour):
    assert names(f"{address}/{behaviour}") == ["shop.search"]


@pytest.mark.parametrize("stated", [{"type": "sse"}, {}])
def test_the_older_sse_transport_works_whether_or_not_it_is_stated(address, stated):
    assert names(f"{address}/sse", **stated) == [f"shop.t{number}" for number in range(5)]


@pytest.mark.parametrize(
    ("path", "more", "cause"),
    [
        ("legacy", {"token": f"{SECRET}-expired"}, "refused access (HTTP 401)"),
        ("absent", {}, "answered with HTTP 404"),
        ("failing", {}, "answered with the MCP error -32603"),
        ("silent", {"timeout": 0.3}, "did not list its tools within 0.3 s"),
    ],
)
def test_a_failure_on_http_gives_its_cause_and_no_secret_is_logged(address, caplog, path, more, cause):
    caplog.set_level(logging.INFO)
    with pytest.raises(UpstreamError) as caught:
        names(f"{address}/{path}", **more)
    assert str(caught.value).startswith(f"The server 'shop' {cause}")
    assert SECRET not in str(caught.value) + caplog.text


def test_a_port_that_nobody_listens_on_cannot_be_reached(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(UpstreamError) as caught:
            names(f"http://user:{SECRET}@127.0.0.1:{held.getsockname()[1]}/mcp")
    assert str(caught.value) == "The server 'shop' cannot be reached. Check its `url`, and that it is running."
