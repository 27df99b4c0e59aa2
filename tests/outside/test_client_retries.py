"""The client against a server that is busy, drops connections, or is not rsta."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import rsta
import rsta.client

STEP = {"id": "i_1", "mode": "finish", "object": None, "parameters": {}, "delegate": None, "kind": "tool"}
STEP |= {"effect": None, "reasons": []}
SLATE = {"slate_id": "s_1", "trajectory_id": "t_1", "interventions": [STEP], "warnings": []}
RUN = {"status": "ran", "trajectory_id": "t_1", "result": "done", "next": SLATE}
RECEIPT = {"outcome_id": "o_1", "duplicate": False}
DESCRIPTION = {"object": "pay", "kind": "tool", "description": "", "effect": "write", "effect_guessed": False}
FINE = 200, SLATE | RUN | RECEIPT | DESCRIPTION, {}
"""An answer that suits every operation."""
DROP, HANG = "drop", "hang"
LOSSES = [DROP, (502, "Bad gateway", {}), (503, "The proxy lost its upstream", {}), (504, "Timeout", {})]


def busy(status, seconds="1"):
    return status, {"detail": "Too busy."}, {"Retry-After": seconds}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The client's clock moves only while it pauses."""
    taken = []
    monkeypatch.setattr(rsta.client, "time", SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken)))
    return taken


@contextmanager
def answering(*answers, **options):
    """Gives a client, and the bodies that arrived. The last answer repeats."""
    received, closed = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            received.append(self.rfile.read(int(self.headers.get("content-length", 0))))
            answer = answers[min(len(received), len(answers)) - 1]
            if answer == HANG:
                closed.wait()
            elif answer != DROP:
                status, body, headers = answer
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            with rsta.Client(f"http://127.0.0.1:{server.server_port}", **options) as client:
                yield client, received
        finally:
            closed.set()
            server.shutdown()


@contextmanager
def raises_exactly(error, message):
    with pytest.raises(error, match=message) as raised:
        yield
    assert raised.type is error


@pytest.mark.parametrize("status", [429, 503])
def test_a_write_is_sent_again_when_the_server_says_it_did_nothing(status, pauses):
    with answering(busy(status, "3"), busy(status, "0"), FINE) as (client, received):
        assert client.run_action("pay", trajectory_id="t_1", said="yes").status == "ran"
    assert (pauses, len(received), len(set(received))) == ([3, 0], 3, 1)


@pytest.mark.parametrize(("status", "error"), [(429, rsta.RequestError), (503, rsta.StoreError)])
@pytest.mark.parametrize(("seconds", "attempts"), [("1", 4), ("50", 3), ("3600", 1)])
def test_retries_end_by_count_or_by_time(status, error, seconds, attempts):
    with answering(busy(status, seconds)) as (client, received), raises_exactly(error, r"^Too busy\.$"):
        client.run_action("pay")
    assert len(received) == attempts


REPEATABLE = {
    "a new task": lambda client: client.rank_actions("Pay", said="Now"),
    "another look": lambda client: client.rank_actions(trajectory_id="t_1", observed=[]),
    "a description": lambda client: client.describe_action("pay"),
    "an outcome": lambda client: client.report_outcome("t_1", True),
    "a read": lambda client: client.run_read("look", trajectory_id="t_1"),
    "a write with a key": lambda client: client.run_action("pay", trajectory_id="t_1", idempotency_key="k"),
}
ONCE = {
    "words": lambda client: client.rank_actions(trajectory_id="t_1", said="yes"),
    "calls": lambda client: client.rank_actions(trajectory_id="t_1", observed=[{"object": "pay"}]),
    "a read with words": lambda client: client.run_read("look", trajectory_id="t_1", said="yes"),
    "a write": lambda client: client.run_action("pay"),
    "a write with an empty key": lambda client: client.run_action("pay", idempotency_key=""),
    "a write with words": lambda client: client.run_action("pay", intervention_id="i", said="yes", idempotency_key="k"),
}


@pytest.mark.parametrize("name", REPEATABLE)
def test_what_is_safe_is_sent_again_after_a_lost_answer(name):
    with answering(*LOSSES[:3], FINE) as (client, received):
        REPEATABLE[name](client)
    assert (len(received), len(set(received))) == (4, 1)


@pytest.mark.parametrize("name", ONCE)
def test_what_could_count_twice_is_sent_once(name):
    with answering(DROP, FINE) as (client, received), raises_exactly(rsta.RstaError, "taken effect. Look before"):
        ONCE[name](client)
    assert len(received) == 1


@pytest.mark.parametrize("loss", [*LOSSES, HANG, (500, "Oops", {}), (200, "<html>", {}), (200, [], {}), (200, {}, {})])
def test_no_kind_of_loss_repeats_a_write_or_claims_that_nothing_ran(loss):
    timeout = 0.5 if loss == HANG else 60
    with answering(loss, FINE, timeout=timeout) as (client, received):
        with raises_exactly(rsta.RstaError, "may have taken effect"):
            client.run_action("pay")
        assert len(received) == 1


@pytest.mark.parametrize("refusal", [busy(503), busy(429), (401, {"detail": "Revoked."}, {})])
def test_a_refused_retry_does_not_hide_that_the_first_attempt_may_have_run(refusal):
    with answering(DROP, refusal) as (client, _), raises_exactly(rsta.RstaError, "may have taken effect"):
        client.run_action("pay", idempotency_key="k")


def test_a_server_that_is_down_is_tried_again_even_for_a_write(pauses):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}"
        with rsta.Client(url) as client, raises_exactly(rsta.RstaError, "cannot be reached"):
            client.run_action("pay")
    assert len(pauses) == 3


@pytest.mark.parametrize("answer", [(307, "", {"Location": "/elsewhere"}), (400, [], {}), (429, "Slow down", {})])
def test_another_servers_refusal_is_neither_followed_nor_retried(answer):
    with answering(answer) as (client, received), raises_exactly(rsta.RequestError, f"HTTP {answer[0]}"):
        client.run_action("pay")
    assert len(received) == 1


def test_a_later_servers_new_mode_costs_only_that_step():
    slate = SLATE | {"interventions": [STEP | {"mode": "negotiate"}, STEP | {"colour": "red"}]}
    with answering((200, slate, {}), (200, RUN | {"next": slate}, {})) as (client, _):
        ranked, run = client.rank_actions("Pay"), client.run_action("pay")
    assert ([step.mode for step in ranked.interventions], run.result, run.next) == (["finish"], "done", ranked)
    assert "Upgrade rsta" in ranked.warnings[0]


@pytest.mark.parametrize(
    ("url", "token"), [("127.0.0.1:8000", None), ("http://127.0.0.1:port", None), ("http://127.0.0.1", "sec\nret")]
)
def test_a_bad_address_or_token_is_refused_at_once_and_not_quoted(url, token):
    with pytest.raises(rsta.ConfigError, match="`token`" if token else "`url`") as raised:
        rsta.Client(url, token=token)
    assert "sec" not in str(raised.value)


def test_the_client_loads_none_of_the_server():
    program = "import sys, rsta; rsta.Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "rsta.client" in loaded
    assert not loaded & {"lightgbm", "sqlalchemy", "fastapi", "mcp"}
