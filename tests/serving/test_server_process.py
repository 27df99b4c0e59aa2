"""How `rsta serve` starts, what it prints, how it stops, and what it does when its neighbours are down."""

import errno
import json
import os
import signal
import socket
from contextlib import ExitStack

import pytest
from harness import (
    MALFORMED,
    TASK,
    TOOLS,
    Collector,
    HttpServer,
    Server,
    StdioServer,
    mock_server,
    rows,
    tool_call,
)

pytestmark = pytest.mark.drill

LATE = {"OTEL_BSP_SCHEDULE_DELAY": 600_000}
"""Spans are then sent only as the process ends."""


@pytest.mark.parametrize("family", ["modern", pytest.param("legacy", marks=pytest.mark.drill)])
def test_stdout_holds_only_protocol_and_closing_stdin_ends_the_server(tmp_path, family):
    (tmp_path / "tools.json").write_text(json.dumps([*TOOLS, MALFORMED]))
    with StdioServer("--tools", "tools.json", OTEL_TRACES_EXPORTER="console") as server:
        if family == "legacy":
            server.shake_hands()
        slate = server.rank(family, task=TASK, k=50)
        server.exchange(tool_call(family, {"k": 0}))
        server.process.stdin.close()

        assert server.wait() == 0
        replies = [(message["jsonrpc"], message["id"]) for message in map(json.loads, server.stdout)]
        assert replies == [("2.0", 1)] * (family == "legacy") + [("2.0", 7)] * 2
        assert "broken_tool is set aside" in server.stderr
        assert '"name": "rsta.score"' in server.stderr
        assert "Traceback" not in server.stderr
    assert slate["warnings"][0].startswith("broken_tool is set aside")
    assert "get_order" in [step["object"] for step in slate["interventions"]]


@pytest.mark.parametrize(
    ("kind", "number"), [(StdioServer, signal.SIGTERM), (StdioServer, signal.SIGINT), (HttpServer, signal.SIGTERM)]
)
def test_a_signal_ends_the_server_with_its_spans_sent_and_its_log_in_one_file(state, kind, number):
    collector, request = Collector(), {"task": TASK, "tools": TOOLS}
    with mock_server(collector) as url, kind(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{url}/v1/traces", **LATE) as server:
        slate = server.rank(**request) if kind is StdioServer else server.rest.call("rank_actions", **request)
        server.process.send_signal(number)

        assert server.wait() == -number
        assert "Traceback" not in server.stderr
        assert len(server.stdout) == (kind is StdioServer)
    assert "rsta.rank_actions" in [span.name for span in collector.spans]
    assert [path.name for path in state.iterdir()] == ["rsta.sqlite"]
    assert rows(state, "SELECT id FROM slates") == [(slate["slate_id"],)]


def test_a_port_in_use_stops_start_up_with_a_remedy():
    with socket.create_server(("127.0.0.1", 0)) as taken, Server("--http", "--port", taken.getsockname()[1]) as server:
        assert server.wait() == 2
        cause = f"port {taken.getsockname()[1]} of 127.0.0.1 ({os.strerror(errno.EADDRINUSE)})"
        assert server.stderr == f"rsta: Cannot listen on {cause}. Choose another with --port or --host.\n"
        assert server.stdout == []


@pytest.fixture(scope="module")
def among_the_dead(shop, tmp_path_factory):
    """By kind of death, a server whose hub and collector both suffer it. They wait out their patience together."""
    with ExitStack() as stack:
        unheard = stack.enter_context(socket.socket())
        unheard.bind(("127.0.0.1", 0))
        asked = []
        addresses = {
            "refusing": f"http://127.0.0.1:{unheard.getsockname()[1]}",
            "hanging": stack.enter_context(mock_server(lambda path, _: asked.append(path))),
        }
        servers = {}
        for kind, address in addresses.items():
            folder = tmp_path_factory.mktemp(kind)
            hub = {"HF_ENDPOINT": address, "HF_HOME": folder, "HF_HUB_CACHE": folder, "HF_HUB_OFFLINE": 0}
            timeouts = {"HF_HUB_ETAG_TIMEOUT": 600, "OTEL_EXPORTER_OTLP_TIMEOUT": 600, "OTEL_BSP_SCHEDULE_DELAY": 10}
            server = StdioServer(
                *("--config", shop),
                **hub | timeouts,
                RSTA_ENCODER="",
                RSTA_DATA_DIR=folder / "state",
                OTEL_EXPORTER_OTLP_ENDPOINT=address,
            )
            servers[kind] = stack.enter_context(server)
        yield servers, asked


@pytest.mark.parametrize("kind", ["refusing", "hanging"])
def test_a_dead_hub_and_collector_hold_up_neither_ranking_nor_exit(among_the_dead, kind):
    servers, asked = among_the_dead
    server = servers[kind]
    slates = [server.rank(task=TASK) for _ in range(3)]
    server.process.stdin.close()

    assert server.wait() == 0
    assert len(server.stdout) == 3
    for slate in slates:
        assert "get_order" in [step["object"] for step in slate["interventions"][:2]]
        [warning] = slate["warnings"]
        assert warning.startswith("Ranked by words alone: the text encoder ")
    if kind == "hanging":
        assert slates[0]["warnings"][0].endswith("is still downloading.")
        assert "/v1/traces" in asked
        assert any(path.endswith("/tokenizer.json") for path in asked)
