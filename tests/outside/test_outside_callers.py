"""The client, the examples and schemathesis against one real server. In one file, so that one worker starts it."""

import inspect
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType

import pytest
from harness import FAMILIES, PATIENCE, HttpServer, eventually, mcp_frontend, mock_server, rows, tool
from mcp import MCPError
from typer.testing import CliRunner

import rsta
from rsta.config.limits import Limits
from rsta.core.requests import DescribeRequest, Outcome, RankRequest, RunRequest
from rsta.frontends.cli.main import app
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.server import RstaServer
from tests.conftest import _give_up

pytestmark = pytest.mark.drill

ROOT = Path(__file__).parents[2]
EACH_TASK = """
import os, runpy, sys
_, script, *tasks = sys.argv
sys.path.insert(0, os.path.dirname(script))
for task in tasks:
    sys.argv = [script, task]
    runpy.run_path(script, run_name="__main__")
"""
"""Runs a script once for each task in one process, since a framework takes seconds to import."""
ROLES = {"agent": ["agent"], "manager": ["approver"], "everything": ["agent", "approver", "operator"]}


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return tmp_path_factory.mktemp("outside-state")


@pytest.fixture(scope="module")
def keys(state):
    def create(name, roles):
        arguments = ["keys", "create", name, "--json", *(f"--role={role}" for role in roles)]
        return json.loads(CliRunner().invoke(app, arguments, env={"RSTA_DATA_DIR": str(state)}).stdout)["key"]

    return {name: create(name, roles) for name, roles in ROLES.items()}


@pytest.fixture(scope="module")
def server(state, keys):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with HttpServer("--config", ROOT / "examples/gateway.yaml", RSTA_DATA_DIR=state, PATH=path) as server:
        yield server


@pytest.fixture(scope="module")
def client(server, keys):
    with rsta.Client(server.url, token=keys["agent"]) as client:
        yield client


@pytest.fixture(scope="module")
def outside():
    """The Python that has the frameworks and schemathesis."""
    python = Path(sys.prefix, "outside/bin/python")
    if not python.is_file():
        _give_up("The frameworks are not installed. Run: bash .ci/outside.sh")
    return python


@pytest.fixture
def example(server, keys, tmp_path):
    # As if rsta were installed beside the frameworks, whose own versions come first.
    packages = [folder for folder in sys.path if folder.endswith("site-packages")]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.path += {[str(ROOT), *packages]}")
    settings = {"RSTA_URL": server.url, "RSTA_TOKEN": keys["agent"], "PYTHONPATH": str(tmp_path)}

    @contextmanager
    def start(python, name, *arguments, **more):
        command = [*python, ROOT / "examples" / name, *arguments]
        with subprocess.Popen(command, env=os.environ | settings | more, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def ending(process):
    output, _ = process.communicate(timeout=PATIENCE)
    return process.returncode, output.splitlines()[-1]


def refundable(client, order_id):
    """What the shop itself says."""
    return client.run_read("shop.get_order", {"order_id": order_id}, k=0).result["refundable"]


def refunds(state, amount):
    """The trajectory and status of each logged refund. Each test has an amount of its own."""
    query = "select trajectory_id, status from calls where object = 'shop.refund' and json_extract(parameters, ?) = ?"
    return rows(state, f"{query} order by id", "$.amount", amount)


def outcomes(state, trajectory_id):
    found = rows(state, "select success from outcomes where source = 'agent' and trajectory_id = ?", trajectory_id)
    return [success for (success,) in found]


def decide(server, keys, state, amount, decision):
    query = "select id from approvals where status = 'pending' and trajectory_id = ?"
    ((id,),) = rows(state, query, eventually(lambda: refunds(state, amount))[0][0])
    headers = {"authorization": f"Bearer {keys['manager']}"}
    server.client.post(
        f"/v1/approvals/{id}/{decision}", json={"reason": "As agreed."}, headers=headers
    ).raise_for_status()


@pytest.mark.parametrize(
    ("operation", "request_type"),
    [
        ("rank_actions", RankRequest),
        ("describe_action", DescribeRequest),
        ("report_outcome", Outcome),
        ("run_read", RunRequest),
        ("run_action", RunRequest),
    ],
)
def test_the_client_sends_every_argument_that_the_server_takes(operation, request_type):
    received = []

    def answer(path, body):
        received.append(json.loads(body) if body else path)
        return 422

    arguments = {name: f"{name}-value" for name in request_type.model_fields}
    assert inspect.signature(getattr(rsta.Client, operation)).parameters.keys() == {"self", *arguments}
    with mock_server(answer) as url, rsta.Client(url) as client, pytest.raises(rsta.RequestError):
        getattr(client, operation)(**arguments)
    assert received in ([arguments], ["/v1/actions/object-value?trajectory_id=trajectory_id-value"])


def test_the_client_carries_a_task_through_all_five_operations(client, state):
    before = refundable(client, "A-18")
    slate = client.rank_actions("Refund 3 on order A-18", k=3)
    step = next(step for step in slate.interventions if (step.mode, step.object) == ("act", "shop.refund"))
    assert client.describe_action(step.object).input_schema["required"] == ["order_id", "amount"]

    call = step.object, MappingProxyType(step.parameters)
    assert client.run_read(*call).status == "refused"
    first, second = (client.run_action(*call, intervention_id=step.id, idempotency_key="five") for _ in range(2))
    assert (first.status, first.replayed, second.replayed) == ("ran", False, True)
    assert isinstance(first.next, rsta.Slate)
    assert refundable(client, "A-18") == before - 3

    receipts = [client.report_outcome(slate.trajectory_id, None, taken=(step.id,)) for _ in range(2)]
    assert [receipt.duplicate for receipt in receipts] == [False, True]
    assert outcomes(state, slate.trajectory_id) == [None]


@pytest.mark.parametrize("id", ["a/b", "..", "../../healthz", "a?b#c", "100%25", "größe 42"])
def test_any_id_survives_the_path(client, id):
    slate = client.rank_actions(
        "Buy it", items=[{"id": id, "title": "A thing"}], tools=[tool("buy", "Buy.", "item_id")]
    )
    assert client.describe_action(id, trajectory_id=slate.trajectory_id).object == id


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda client: client.rank_actions(), rsta.RequestError, "there is no task"),
        (lambda client: client.rank_actions("Refund", k=0), rsta.RequestError, "`k` must be a whole number from 1"),
        (lambda client: client.rank_actions(trajectory_id="t_0"), rsta.NotFoundError, "There is no trajectory t_0"),
        (lambda client: client.describe_action("shop.refnd"), rsta.NotFoundError, "Did you mean 'shop.refund'"),
        (lambda client: client.describe_action(""), rsta.RequestError, "`object`"),
        (lambda client: client.run_action("refund", {"amount": float("nan")}), rsta.RequestError, "not a finite"),
        (lambda client: client.run_action("refund", {"amount": {1}}), rsta.RequestError, "it holds a set"),
    ],
)
def test_a_mistake_raises_the_services_error(client, mistake, error, message):
    with pytest.raises(error, match=re.escape(message)) as raised:
        mistake(client)
    assert raised.type is error


@pytest.mark.parametrize(("key", "message"), [(None, "token"), ("manager", "agent")])
def test_a_client_without_the_right_token_is_told_so(server, keys, key, message):
    with rsta.Client(server.url, token=keys.get(key)) as client, pytest.raises(rsta.RequestError, match=message):
        client.rank_actions("Refund 3 on order A-18")


def test_the_manuals_program_runs(server, keys, state, monkeypatch):
    page = (ROOT / "docs/guides/agents.md").read_text(encoding="utf-8")
    (program,) = re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    monkeypatch.setenv("RSTA_TOKEN", keys["agent"])
    exec(program.replace("http://127.0.0.1:8000", server.url), {})
    ((trajectory_id, status),) = refunds(state, 5)
    assert (status, outcomes(state, trajectory_id)) == ("ran", [True])


@pytest.mark.parametrize(("name", "small", "large"), [("langgraph_agent.py", 21, 701), ("openai_agents.py", 22, 702)])
def test_a_framework_follows_the_slate_and_stops_at_a_held_call(outside, example, client, state, name, small, large):
    before, traces = refundable(client, "A-17"), []
    tasks = [f"Refund {amount} on order A-17" for amount in (small, large)]
    with mock_server(lambda path, body: traces.append(path) or 204) as url:
        tracing = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": url, "LANGSMITH_API_KEY": "unused"}
        with example([outside, "-c", EACH_TASK], name, *tasks, **tracing) as process:
            done, stopped = process.communicate(timeout=PATIENCE)[0].splitlines()
    assert (process.returncode, done, traces) == (0, "Done.", [])
    assert "Refunds over 500 need a manager." in stopped
    logged = [(status, outcomes(state, id)) for amount in (small, large) for id, status in refunds(state, amount)]
    assert logged == [("ran", [True]), ("held", [])]
    assert refundable(client, "A-17") == before - small


def workflow(example, *arguments):
    """Without site-packages, so with nothing but the standard library."""
    return example([sys.executable, "-I", "-S"], "http_workflow.py", *arguments)


def test_the_workflow_waits_for_approval_and_refunds_once_across_restarts(example, server, keys, client, state):
    before, arguments = refundable(client, "A-17"), ("T-1", "A-17", "510")
    with workflow(example, *arguments) as crashing:
        waiting = crashing.stdout.readline()
    with workflow(example, *arguments) as process:
        assert process.stdout.readline() == waiting
        trajectory_id = refunds(state, 510)[1][0]
        eventually(lambda: len(rows(state, "select id from slates where trajectory_id = ?", trajectory_id)) > 1)
        assert refundable(client, "A-17") == before
        decide(server, keys, state, 510, "approve")
        assert ending(process) == (0, "ran: {'order_id': 'A-17', 'refunded': 510.0}")
    with workflow(example, *arguments) as again:
        assert ending(again)[0] == 0
    assert [status for _, status in refunds(state, 510)] == ["held", "held", "ran"]
    assert (outcomes(state, trajectory_id), refundable(client, "A-17")) == ([True], before - 510)


def test_the_workflow_reports_a_rejection(example, server, keys, client, state):
    before = refundable(client, "A-17")
    with workflow(example, "T-2", "A-17", "520") as process:
        decide(server, keys, state, 520, "reject")
        code, answer = ending(process)
    assert (code, answer.startswith("refused: "), "As agreed." in answer) == (1, True, True)
    assert (outcomes(state, refunds(state, 520)[0][0]), refundable(client, "A-17")) == ([False], before)


def test_the_workflow_reports_the_shops_error(example, state):
    with workflow(example, "T-3", "A-99", "7") as process:
        code, answer = ending(process)
    assert (code, "cannot be refunded on A-99" in answer) == (1, True)
    assert outcomes(state, refunds(state, 7)[0][0]) == [False]


@pytest.mark.parametrize("family", FAMILIES)
def test_without_an_upstream_there_are_no_resources_or_prompts(family):
    with (
        rsta.load() as service,
        mcp_frontend(RstaServer(service, ThreadPools(Limits(), sheds=False)), family) as frontend,
    ):
        assert frontend.portal.call(frontend.client.list_resources).resources == []
        assert frontend.portal.call(frontend.client.list_resource_templates).resource_templates == []
        assert frontend.portal.call(frontend.client.list_prompts).prompts == []
        with pytest.raises(MCPError, match="No server behind rsta has shop://orders"):
            frontend.portal.call(frontend.client.read_resource, "shop://orders")
        with pytest.raises(MCPError, match=r"No server behind rsta has .*refund"):
            frontend.portal.call(frontend.client.get_prompt, "refund")


def test_schemathesis_finds_no_server_error(outside, server, keys):
    options = "--checks not_a_server_error --seed 1 --max-examples 10 --phases examples,fuzzing --no-shrink"
    quiet = "--generation-database none --suppress-health-check all --no-color"
    command = [outside.with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options.split(), *quiet.split()]
    command += ["--header", f"Authorization: Bearer {keys['everything']}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=5 * PATIENCE)
    assert result.returncode == 0, result.stdout + result.stderr
    operations = sum(map(len, server.client.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {operations}\n" in result.stdout
    assert "Authentication failed" not in result.stdout
    assert "Traceback" not in server.stderr
