"""A small shop, real servers for it, and one way to call them all."""

import gzip
import json
import os
import queue
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from rsta import RequestError, StoreError

PATIENCE = 60
"""Seconds after which something that should have happened counts as hung."""
FAMILIES = ("modern", "legacy")
VERSIONS = {"modern": "2026-07-28", "legacy": "2025-11-25"}
TASK = "Show me the details of order W1001."
MARKER, RATE = "zq-private-marker", "0.4173"
RSTA = [sys.executable, "-m", "rsta"]


def tool(name, description, *parameters, read=False):
    return {
        "name": name,
        "description": description,
        "inputSchema": {
            "type": "object",
            "properties": {parameter: {"type": "string"} for parameter in parameters},
            "required": list(parameters),
        },
        "annotations": {"readOnlyHint": read, "destructiveHint": not read},
    }


TOOLS = [
    tool("get_order", "Get the details of an order.", "order_id", read=True),
    tool("cancel_order", "Cancel an order.", "order_id"),
    tool("check_fit", "Check whether a product fits the customer.", "sku", read=True),
    tool("buy_product", "Buy a product.", "sku"),
    tool("delete_account", "Delete the customer's account.", "email"),
]
MALFORMED = {"name": "broken_tool", "description": "Its schema is no schema.", "inputSchema": 7}
CONFIG = """\
sources:
  - tools: tools.json
signals:
  returns: {file: returns.csv, key: sku}
risks:
  - name: wrong-size
    object: buy_product
    probability: signals.returns.rate
    check: {verify: check_fit}
rules:
  - name: keep-accounts
    object: delete_account
    require: forbid
    say: Only staff delete accounts.
"""


def write_shop(folder, config=CONFIG, tools=TOOLS):
    folder.mkdir(exist_ok=True)
    (folder / "tools.json").write_text(json.dumps({"tools": tools}))
    (folder / "returns.csv").write_text(f"sku,rate,note\nBOOT-42,{RATE},{MARKER}\nSOCK-7,0.01,fine\n")
    (folder / "rsta.yaml").write_text(config)
    return folder / "rsta.yaml"


def rows(state, query, *values):
    """Reads the log as another program would, so only what is committed."""
    with closing(sqlite3.connect(state / "rsta.sqlite")) as connection:
        return connection.execute(query, values).fetchall()


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


class RefusedError(Exception):
    """What the caller was told, by whichever frontend."""


class PythonFrontend:
    def __init__(self, service):
        self.service = service

    def call(self, operation, /, **arguments):
        try:
            return getattr(self.service, operation)(**arguments).model_dump(mode="json")
        except (RequestError, StoreError) as error:
            raise RefusedError(str(error)) from None


class RestFrontend:
    def __init__(self, client):
        self.client = client

    def call(self, operation, /, **arguments):
        if operation == "describe_action":
            response = self.client.get(f"/v1/actions/{quote(arguments.pop('object'))}", params=arguments)
        else:
            response = self.post({"rank_actions": "/v1/rank", "report_outcome": "/v1/outcomes"}[operation], arguments)
        if response.status_code in (404, 422, 503):
            raise RefusedError(response.json()["detail"])
        return response.raise_for_status().json()

    def post(self, path, body, **headers):
        content = json.dumps(body) if isinstance(body, dict) else body
        return self.client.post(path, content=content, headers={"content-type": "application/json", **headers})


class McpFrontend:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, operation, /, **arguments):
        result = self.portal.call(self.client.call_tool, operation, arguments)
        if result.is_error:
            raise RefusedError(result.content[0].text)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}


@contextmanager
def mcp_frontend(target, family):
    client = Client(target, read_timeout_seconds=PATIENCE, **({"mode": "legacy"} if family == "legacy" else {}))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        assert client.protocol_version == VERSIONS[family]
        yield McpFrontend(portal, client)


def tool_call(family, arguments, **meta):
    """A call of rank_actions as text. `arguments` may be text too, to send what no client library would."""
    if family == "modern":
        meta["io.modelcontextprotocol/protocolVersion"] = VERSIONS[family]
        meta["io.modelcontextprotocol/clientCapabilities"] = {}
    params = {"name": "rank_actions", "arguments": "ARGUMENTS", "_meta": meta}
    message = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params})
    return message.replace('"ARGUMENTS"', arguments if isinstance(arguments, str) else json.dumps(arguments))


_HELLO = {"protocolVersion": VERSIONS["legacy"], "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
_INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO})
_INITIALIZED = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})


class Server:
    """An `rsta serve` process. Making one does not wait for it, so several can start together."""

    def __init__(self, *options, **environment):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        self.process = subprocess.Popen(
            [*RSTA, "serve", *map(str, options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            encoding="utf-8",
        )
        self.stdout = []
        self._unread = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.stdout.append(line)
            self._unread.put(line)
        self._unread.put(None)

    @property
    def stderr(self):
        return os.pread(self._errors.fileno(), 2**26, 0).decode()

    def wait(self):
        code = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return code

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()
        for stream in (self.process.stdin, self.process.stdout, self._errors):
            stream.close()


class StdioServer(Server):
    """Spoken to line by line, so that a test sees every byte of stdout."""

    def send(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def receive(self):
        line = self._unread.get(timeout=PATIENCE)
        assert line is not None, self.stderr
        return json.loads(line)

    def shake_hands(self):
        self.send(_INITIALIZE)
        self.receive()
        self.send(_INITIALIZED)

    def exchange(self, line):
        self.send(line)
        return self.receive()

    def rank(self, family="modern", **arguments):
        return self.exchange(tool_call(family, arguments))["result"]["structuredContent"]


class HttpServer(Server):
    def __init__(self, *options, **environment):
        super().__init__("--http", "--port", 0, *options, **environment)

    def __enter__(self):
        try:
            self.url = eventually(self._address)
        except BaseException:
            super().__exit__()
            raise
        self.client = httpx2.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
        self.rest = RestFrontend(self.client)
        return self

    def __exit__(self, *_):
        self.client.close()
        super().__exit__()

    def _address(self):
        assert self.process.poll() is None, self.stderr
        found = re.search(r"(http://127\.0\.0\.1:\d+)/mcp", self.stderr)
        return found and found[1]

    def exchange(self, family, body, **headers):
        """Posts one message to /mcp, in a new session if the family has sessions, and gives the reply."""
        common = {"accept": "application/json, text/event-stream"}
        if family == "legacy":
            common["mcp-session-id"] = self.rest.post("/mcp", _INITIALIZE, **common).headers["mcp-session-id"]
            self.rest.post("/mcp", _INITIALIZED, **common)
        else:
            common |= {"mcp-method": "tools/call", "mcp-name": "rank_actions"}
        common["mcp-protocol-version"] = VERSIONS[family]
        text = self.rest.post("/mcp", body, **common, **headers).text
        return json.loads(text[text.index("{") :])


def eventually(look):
    pause = threading.Event()
    for _ in range(PATIENCE * 50):
        if found := look():
            return found
        pause.wait(0.02)
    raise AssertionError("It never happened.")


@contextmanager
def mock_server(answer):
    """Serves on loopback. `answer(path, body)` gives the status of an empty response, or None for no response."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status = answer(self.path, gzip.decompress(body) if self.headers["content-encoding"] == "gzip" else body)
            if status is None:
                closed.wait()
                return
            self.send_response(status)
            self.send_header("content-length", "0")
            self.end_headers()

        do_GET = do_HEAD = do_POST = handle_any  # noqa: N815

        def log_message(self, *_):
            pass

    closed = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            closed.set()
            server.shutdown()


class Collector:
    """Receives OTLP over HTTP."""

    def __init__(self):
        self.spans, self.bodies, self.services = [], [], set()

    def __call__(self, path, body):
        if path != "/v1/traces":
            return 404
        self.bodies.append(body)
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.services |= {a.value.string_value for a in batch.resource.attributes if a.key == "service.name"}
            self.spans += [span for scope in batch.scope_spans for span in scope.spans]
        return 200

    def trace(self, trace_id, last="rsta.rank_actions"):
        """The spans of a trace, once the one named `last` has arrived."""

        def complete():
            spans = [span for span in list(self.spans) if span.trace_id.hex() == trace_id]
            return spans if any(span.name == last for span in spans) else None

        return eventually(complete)
