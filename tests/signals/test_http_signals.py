import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from declared_signal import DOWN, STALE, Stock

from rsta.sources.signals.endpoint import MAX_BYTES
from rsta.sources.signals.lookups import WORKERS

MANY = [f"K{number}" for number in range(48)]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.server.token = self.headers["Authorization"]
        status, body, *location = self.server.reply(self.path)
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for target in location:
                self.send_header("Location", target)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving():
    with Server(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.reply = lambda path: (200, {"left": 1}) if "A1" in path else (404, b"")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with serving() as server:
        yield server


def stock(server, path="/stock/{key}?token=hunter2", **settings):
    return Stock(http=server.url + path, default={"left": 99}, **settings)


def test_a_row_is_fetched_with_the_headers_and_404_is_no_row(server):
    with stock(server, headers={"Authorization": "Bearer abc"}) as found:
        assert (found.left("A1", "Z9"), found.warnings, server.token) == ([1, 99], [], "Bearer abc")


def test_rows_and_their_absence_are_cached(server):
    with stock(server, cache="30s") as found:
        for found.now, requests in ((0, 2), (30, 2), (31, 4)):
            assert (found.left("A1", "Z9", "A1"), len(server.seen)) == ([1, 99, 1], requests)


def test_without_a_cache_each_slate_asks_once(server):
    with stock(server, cache=0) as found:
        for found.now in (1, 2):
            assert (found.left("A1", "A1"), len(server.seen), found.warnings) == ([1, 1], found.now, [])


def test_a_key_stays_text(server):
    with stock(server, "/stock/{key}?again={key}") as found:
        found.slate("a/b?c=d&e#f %41é")
    encoded = "a%2Fb%3Fc%3Dd%26e%23f%20%2541%C3%A9"
    assert server.seen == [f"/stock/{encoded}?again={encoded}"]


def test_a_key_that_would_change_the_path_is_unknown_and_spoils_no_other(server):
    with stock(server) as found:
        keys = ["", ".", "..", "../other", "a/../b", "x" * 501]
        assert found.left(*keys, "A1") == [*["unavailable"] * len(keys), 1]
    assert server.seen == ["/stock/A1?token=hunter2"]


@pytest.mark.parametrize(
    "reply",
    [
        (500, {"left": 5}),
        (401, b""),
        (204, b""),
        (200, b"<html>"),
        (200, [1]),
        (200, b'{"left": NaN}'),
        (200, {"left": 5, "pad": "x" * MAX_BYTES}),
        (302, b"", "/stock/loop"),
    ],
)
def test_a_bad_answer_is_never_the_default_and_no_secret_is_told(server, reply, caplog):
    server.reply = lambda path: reply
    with stock(server) as found:
        assert (found.left("A1"), found.warnings) == (["unavailable"], DOWN)
        assert found.report["trouble"]
        assert "hunter2" not in found.report["trouble"] + caplog.text


def test_a_redirect_is_followed_only_within_the_origin(server):
    with serving() as other, stock(server, "/{key}") as found:
        replies = {"/A1": (307, b"", "/moved"), "/moved": (200, {"left": 3}), "/B2": (302, b"", f"{other.url}/A1")}
        server.reply = replies.get
        assert (found.left("A1", "B2"), other.seen) == ([3, "unavailable"], [])


def test_keys_are_fetched_side_by_side(server):
    together = threading.Barrier(WORKERS, timeout=20)
    server.reply = lambda path: (200, {"left": together.wait() * 0})
    with stock(server) as found:
        assert found.left(*MANY) == [0] * len(MANY)


def test_a_silent_endpoint_does_not_hang_the_slate(server):
    over = threading.Event()
    server.reply = lambda path: (over.wait(), (404, b""))[1]
    with stock(server, timeout="100ms") as found:
        try:
            assert (found.left(*MANY), found.warnings) == (["unavailable"] * len(MANY), DOWN)
        finally:
            over.set()


def test_an_endpoint_that_is_down_is_left_alone_for_longer_and_longer(server):
    server.reply = lambda path: (503, b"")
    with stock(server) as found:
        found.slate("A", "B", "C")
        for found.now, requests in ((0.9, 3), (1, 4), (2.9, 4), (3, 5), (6.9, 5)):
            assert (found.left("A1"), len(server.seen)) == (["unavailable"], requests)
        server.reply, found.now = lambda path: (200, {"left": 2}), 7
        assert (found.left("A1"), found.warnings, found.report["trouble"]) == ([2], [], None)


def test_the_last_good_row_stands_in_for_keep(server):
    with stock(server, cache="1m", keep="5m") as found:
        found.slate("A1")
        server.reply, found.now = lambda path: (503, b""), 360
        assert (found.left("A1"), found.warnings) == ([1], STALE)
        found.now = 361
        assert (found.left("A1"), found.warnings) == (["unavailable"], DOWN)
