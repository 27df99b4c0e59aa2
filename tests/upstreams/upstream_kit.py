"""Builds sources from a configuration, and uses them as the gateway does."""

import json
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mock_upstream

SECRET = "s3cr3t-value"


def child(behaviour="legacy", *args, **more):
    arguments = ["-S", mock_upstream.__file__, behaviour, *args]
    return {"command": sys.executable, "args": arguments, "env": {"TOKEN": SECRET}, "timeout": 30, **more}


def known(sources, object):
    sources.await_object(object)
    return sources.current(patient=False).catalog.get(object)


def call(sources, object, principal=None, /, **arguments):
    tool = known(sources, object)
    assert tool, sources.trouble_with(object)
    return sources.runner(object).run(tool, arguments, principal)


def names(sources):
    sources.wait()
    return list(sources.current().catalog.rows)


def trouble(sources):
    sources.wait()
    return sources.tools[0].trouble


def eventually(condition):
    for _ in range(3_000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def started():
    return Path("pids.txt").read_text().split() if Path("pids.txt").exists() else []


def running():
    def state(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        except OSError:
            return "X"

    return [pid for pid in started() if state(pid) not in "XZ"]


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        getattr(self, self.command.lower())()

    do_POST = do_PUT = do_PATCH = do_QUERY = do_COPY = do_DELETE = do_GET  # noqa: N815

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def start(self, status, kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, status, value, **headers):
        self.start(status, **headers)
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(handler, port=0, **state):
    with _Server(("127.0.0.1", port), handler) as server:
        vars(server).update(state, done=threading.Event(), url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.done.set()
            server.shutdown()
