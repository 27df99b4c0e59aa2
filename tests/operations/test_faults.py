"""Real processes: killed, stopped, overloaded, and left without what they depend on."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bank import PAY, received, write_config
from harness import FAMILIES, HttpServer, RefusedError, eventually, mcp_frontend, mock_server
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from store_kit import rsta_json

import rsta
from benchmarks.operations.kills import survive
from benchmarks.operations.outages import endure
from rsta.config.limits import Limits
from rsta.frontends.http.rates import Rates

GATED = """
import pathlib, time

class Gated:
    def lookup(self, keys):
        pathlib.Path("entered").touch()
        while not pathlib.Path("open").exists():
            time.sleep(0.01)
        return {}
"""


def test_replicas_that_start_together_survive_kills_and_a_database_crash(tmp_path, postgres):
    found = survive(tmp_path, 1, postgres, crashes=1)
    assert (found["lost"], found["paid_twice"]) == (0, 0)
    assert min(found["unanswered"], *found["acknowledged"].values()) > 0


@pytest.mark.drill
@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process's file size.")
def test_no_outage_opens_a_rule_and_each_ends_by_itself(tmp_path):
    found = endure(tmp_path)
    assert found.pop("all") == {"past_the_rule": 0}
    assert {
        name: (seen["slate"], bool(seen["says"]), seen["allowed"], seen["ready"]) for name, seen in found.items()
    } == {
        "collector": (200, False, "ran", 200),
        "signal source": (200, True, "held", 200),
        "upstream": (200, True, "failed", 200),
        "disk": (503, True, 503, 503),
    }


@pytest.mark.drill
def test_overload_is_shed_probes_answer_and_a_shutdown_finishes_what_is_under_way(tmp_path):
    Path("gated.py").write_text(GATED)
    signals = {"gate": {"provider": "gated:Gated", "key": "payee", "timeout": 60}}
    write_config(tmp_path, signals=signals, limits={"ranking": 1, "waiting": 0})
    slow = {"task": "Pay", "proposed": [{"object": PAY, "parameters": {"payee": "bob", "amount": 5}}]}
    with HttpServer() as server, ThreadPoolExecutor() as pool, mcp_frontend(f"{server.url}/mcp", "legacy") as old:
        old.tools()
        under_way = pool.submit(old.call, "rank_actions", **slow)
        try:
            eventually(Path("entered").exists)
            shed = server.client.post("/v1/rank", json={"task": "Pay"})
            assert (shed.status_code, shed.headers["retry-after"]) == (503, "1")
            with (
                mcp_frontend(f"{server.url}/mcp", "modern") as frontend,
                pytest.raises(RefusedError, match=r"overloaded.* 1 s"),
            ):
                frontend.call("rank_actions", task="Pay")
            assert server.rest.call("describe_action", object=PAY)["effect"] == "write"
            assert server.client.get("/readyz", headers={"host": "10.0.0.7"}).json() == {"status": "ready"}

            server.process.terminate()
            eventually(lambda: server.client.get("/readyz").json() == {"status": "stopping"})
            assert "shutting down" in server.client.post("/v1/rank", json={"task": "Pay"}).json()["detail"]
        finally:
            Path("open").touch()
        assert under_way.result()["interventions"][0]["object"] == PAY
        assert server.wait() == -signal.SIGTERM


@pytest.mark.drill
@pytest.mark.skipif(sys.platform != "linux", reason="It finds the workers in /proc.")
def test_workers_share_a_port_are_replaced_and_report_metrics_and_json_logs(tmp_path):
    write_config(tmp_path)
    exports = []
    with mock_server(lambda path, body: exports.append(body) or 200) as collector:
        settings = {
            "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": collector,
            "RSTA_LOG_FORMAT": "json",
            "RSTA_LOG_LEVEL": "info",
        }
        with HttpServer("--workers", 2, **settings) as server:
            children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
            os.kill(int(children.read_text().split()[0]), signal.SIGKILL)
            eventually(lambda: "is replaced" in server.stderr)
            id = None
            for family in FAMILIES * 3:
                with mcp_frontend(f"{server.url}/mcp", family) as frontend:
                    id = frontend.call("rank_actions", task="Pay zq-private", trajectory_id=id)["trajectory_id"]
            with rsta.Client(server.url) as client:
                client.run_action(PAY, {"payee": "zq-private", "amount": 5}, trajectory_id=id, k=0)
            server.client.get("/confirm/zq-private")
            workers = children.read_text().split()
            server.process.terminate()
            assert (server.wait(), [Path("/proc", pid).exists() for pid in workers]) == (143, [False, False])
            lines = [json.loads(line) for line in server.stderr.splitlines()]
    assert len(received(tmp_path)) == 1
    assert {("/v1/run/action", 200), ("/confirm/{token}", 404)} <= {(x.get("route"), x.get("status")) for x in lines}
    batches = [batch for body in exports for batch in ExportMetricsServiceRequest.FromString(body).resource_metrics]
    metrics = [metric for batch in batches for scope in batch.scope_metrics for metric in scope.metrics]
    counted = {
        name: sum(p.as_int for m in metrics if m.name == name for p in m.sum.data_points)
        for name in ("rsta.slates", "rsta.calls")
    }
    assert counted == {"rsta.slates": 6, "rsta.calls": 1}
    assert "rsta.stage.duration" in {metric.name for metric in metrics}
    assert "zq-private" not in json.dumps(lines) + str(exports)


@pytest.mark.drill
def test_one_callers_rate_does_not_touch_anothers(tmp_path):
    write_config(tmp_path, limits={"rate": 0.01, "burst": 2})
    eager, calm = (
        {"authorization": f"Bearer {rsta_json('keys', 'create', name)['key']}"} for name in ("eager", "calm")
    )
    with HttpServer() as server:
        answers = [server.client.post("/v1/rank", json={"task": "Pay"}, headers=who) for who in (*[eager] * 3, calm)]
        assert [answer.status_code for answer in answers] == [200, 200, 429, 200]
        assert 1 < int(answers[2].headers["retry-after"]) <= 100
        assert "0.01 requests a second" in server.client.post("/mcp", json={}, headers=eager).json()["error"]["message"]
        assert server.client.post("/console/sign-in", content=bytes(2**20 + 1)).status_code == 413


def test_a_caller_who_waits_as_told_is_let_in():
    now = 0.0
    rates = Rates(Limits(rate=0.4, burst=2), lambda: now)
    assert [rates.wait_for("a") for _ in range(4)] == [0, 0, 3, 3]
    now = 3.0
    assert [rates.wait_for("a") for _ in range(2)] == [0, 2]
    now = 1e6
    assert [rates.wait_for("a") for _ in range(3)] == [0, 0, 3]
