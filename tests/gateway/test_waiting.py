"""A held call stays open for its decision, and once it has ended it never runs."""

import asyncio
import json
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import anyio
import httpx2
import pytest
from bank import CHECKED, CONFIRMED, LARGE, PAY, command, fresh, received, write_config
from harness import FAMILIES, PATIENCE, VERSIONS, HttpServer, eventually, mock_server
from mcp import Client, MCPError

from rsta.gateway import waiting
from rsta.gateway.executor import CallOptions
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.server import RstaServer

pytestmark = pytest.mark.drill

WAITS = {"wait": "60s"}
A_FEW_POLLS = 0.8


@pytest.fixture
def aside():
    with ThreadPoolExecutor(4) as pool:
        yield pool.submit


def pending(bank, count=1):
    """As the `run` that `bank.decide` takes."""
    requests = eventually(lambda: len(found := bank.requests()) == count and found)
    return [SimpleNamespace(approval_id=one.id) for one in reversed(requests)]


@pytest.mark.parametrize(("yes", "status"), [(True, "ran"), (False, "refused")])
def test_a_call_runs_or_is_refused_when_another_replica_decides(url, serve, aside, yes, status):
    bank, other = (serve(LARGE, url=url, approvals=WAITS | {"rejection_lasts": 0}) for _ in range(2))
    call = aside(bank.pay, 900, task="Pay bob 900", said="Today, please")
    other.decide(*pending(other), yes, "Invoice checked")
    run = call.result()
    assert (run.status, len(bank.received()), bank.requests()) == (status, int(yes), [])
    assert yes or "Invoice checked" in run.message
    said = [words.text for _, words in bank.log.trajectory(run.next.trajectory_id).state.said]
    assert said == ["Pay bob 900", "Today, please"]


def test_a_cancellation_in_the_log_comes_before_any_decision(url, serve):
    bank, other = (serve(LARGE, url=url, approvals=WAITS) for _ in range(2))
    call = {"object": PAY, "parameters": {"payee": "bob", "amount": 900}, "k": 0}
    held = bank.service.run(call, CallOptions(waits=True, cancellation_key="key"))
    other.service.waiting_room.cancel("key")
    other.decide(held.run)
    assert (held.paused.resume(None).run.status, bank.received()) == ("held", [])


def test_a_call_waits_for_a_confirmation_that_comes_by_link(serve, aside):
    events = []
    with mock_server(lambda _, body: events.append(json.loads(body)) or 204) as webhook:
        bank = serve(CONFIRMED, approvals=WAITS | {"webhook": webhook}, http={"url": "http://127.0.0.1"})
        call = aside(bank.service.run_action, "bank.close_account", {"account_id": "A-7"}, k=0)
        bank.service.approval_queue.answer_link(eventually(lambda: events)[0]["link"].rpartition("/")[2], yes=True)
        assert call.result().status == "ran"


def test_a_call_that_has_timed_out_is_held_and_runs_only_when_it_is_sent_again(serve):
    bank = serve(LARGE, approvals={"wait": "100ms"})
    held = bank.pay(900, task="Pay bob 900")
    assert (held.status, held.next.interventions[0].mode) == ("held", "defer")
    assert "No decision came within 0.1 s" in held.message
    bank.decide(held)
    time.sleep(A_FEW_POLLS)
    assert (bank.received(), bank.pay(900).status) == ([], "ran")


def test_a_call_waits_for_every_delegate_and_two_that_are_the_same_run_once(serve, aside):
    bank = serve(LARGE, LARGE | {"name": "abroad", "delegate": "legal"}, approvals=WAITS)
    calls = [aside(bank.pay, 900, k=0) for _ in range(2)]
    first, second = pending(bank, 2)
    bank.decide(first)
    time.sleep(A_FEW_POLLS)
    assert not any(call.done() for call in calls)
    bank.decide(second)
    assert sorted((call.result().status, call.result().replayed) for call in calls) == [("ran", False), ("ran", True)]
    assert len(bank.received()) == 1


def test_a_grant_lets_through_the_waiting_calls_that_it_has_room_for(serve, aside):
    bank, calls = serve(LARGE, approvals=WAITS), []
    for amount in (900, 600, 5_000):
        calls.append(aside(bank.pay, amount, k=0))
        requests = pending(bank, len(calls))
    bank.grant(requests[0], scope="principal", amount="amount", up_to=1_000)
    assert [call.result().status for call in calls[:2]] == ["ran", "ran"]
    time.sleep(A_FEW_POLLS)
    bank.decide(*pending(bank), yes=False)
    assert (calls[2].result().status, len(command(bank.folder / "state", "calls"))) == ("refused", 7)


def test_a_call_is_put_to_the_rules_again_after_its_wait(serve, aside):
    totals = {"paid": {"object": PAY, "sum": "args.amount", "within": "1d"}}
    capped = {"name": "capped", "object": PAY, "when": "totals.paid > 1000", "require": "forbid"}
    bank = serve(LARGE, capped, totals=totals, approvals=WAITS)
    call = aside(bank.pay, 900, k=0)
    [request] = pending(bank)
    bank.pay(400, k=0)
    bank.decide(request)
    assert (call.result().status, call.result().requires) == ("refused", ["capped"])


def test_a_call_does_not_wait_if_its_agent_has_something_to_do_or_there_is_no_room(serve, monkeypatch):
    bank = serve(LARGE, CHECKED | {"when": "args.amount > 1000"}, CONFIRMED | {"accept": "relay"}, approvals=WAITS)
    runs = [bank.pay(2_000, k=0), bank.service.run_action("bank.close_account", {"account_id": "A-7"}, k=0)]
    assert [(run.status, "by itself" in run.message) for run in runs] == 2 * [("held", False)]
    monkeypatch.setattr(waiting, "MOST_WAITING", 0)
    assert "The wait for a decision has ended" in bank.pay(900, k=0).message


def test_a_request_that_expires_ends_the_wait_and_opens_no_other(serve):
    bank = serve(LARGE, approvals=WAITS | {"expire": "300ms"})
    assert "has now expired" in bank.pay(900, k=0).message
    assert [request.status for request in bank.requests(pending_only=False)] == ["expired"]


def test_waiting_calls_hold_no_thread_and_no_connection_and_all_run_when_approved_at_once(serve):
    bank, count = serve(LARGE, approvals=WAITS, limits={"waiting": 0}), 80
    server = RstaServer(bank.service, ThreadPools(bank.service.config.limits, sheds=True))

    async def scenario():
        async with Client(server, mode="legacy") as client:
            calls = []
            for n in range(count):
                told = asyncio.Event()

                async def on_progress(*_, told=told):
                    told.set()

                call = {"object": PAY, "parameters": {"payee": "bob", "amount": 600 + n}, "k": 0}
                calls.append(asyncio.ensure_future(client.call_tool("run_action", call, progress_callback=on_progress)))
                await asyncio.wait_for(told.wait(), PATIENCE)
                if n == 0:
                    threads = threading.active_count()
            assert threading.active_count() - threads <= 2
            assert bank.log.database._backend.engine.pool.checkedout() <= 3  # the writer's, and those that poll
            command(bank.folder / "state", "approvals", "approve", *(request.id for request in bank.requests()))
            return [result.structured_content["status"] for result in await asyncio.gather(*calls)]

    assert anyio.run(scenario) == count * ["ran"]
    assert len(bank.received()) == count


def test_an_upstreams_progress_goes_on_rising_after_the_wait(serve):
    library = {"command": sys.executable, "args": [str(Path(__file__).with_name("library_server.py")), "town"]}
    servers = {"town": library | {"timeout": PATIENCE}}
    bank, heard = serve({"name": "all", "require": "approval"}, approvals=WAITS, mcpServers=servers), []
    server = RstaServer(bank.service, ThreadPools(bank.service.config.limits, sheds=False))

    async def on_progress(progress, total, message):
        heard.append((progress, total))
        if len(heard) == 1:
            bank.decide(*pending(bank))

    async def scenario():
        async with Client(server, mode="legacy") as client:
            await client.call_tool("run_read", {"object": "town.count_books"}, progress_callback=on_progress)

    anyio.run(scenario)
    assert all(before[0] < after[0] for before, after in pairwise(heard))
    assert [total - progress for progress, total in heard[-2:]] == [1, 0]


class Replicas:
    """One server with sessions and two without, on one log."""

    def __init__(self, folder, servers):
        self.folder, self.state, self.servers = folder, folder / "state", servers

    def request(self, payee):
        listed = ("approvals", "list", "--all", "--search", payee)
        return eventually(lambda: command(self.state, *listed))[0]

    def approve(self, payee):
        command(self.state, "approvals", "approve", self.request(payee)["id"])

    def assert_never_runs(self, payee):
        self.approve(payee)
        time.sleep(2 * A_FEW_POLLS)
        assert (self.request(payee)["status"], received(self.folder, about=payee)) == ("approved", [])


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")

    def server(stateless):
        settings = {"approvals": WAITS, "http": {"stateless": stateless, "a2a": True}}
        config = write_config(folder, LARGE, server={"expose": "passthrough"}, **settings)
        return HttpServer("--config", config.rename(folder / f"{stateless}.yaml"), RSTA_DATA_DIR=folder / "state")

    with server(False) as sessions, server(True) as stateless, server(True) as other:
        yield Replicas(folder, {"sessions": sessions, "stateless": stateless, "other": other})


def client_of(server, family):
    return Client(f"{server.url}/mcp", mode="legacy" if family == "legacy" else "auto")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["sessions", "stateless"])
def test_an_unchanged_client_hears_progress_and_then_gets_its_result(replicas, family, kind):
    payee, heard = fresh(), []

    async def on_progress(progress, total, message):
        heard.append((progress, message))
        if len(heard) == 2:
            await anyio.to_thread.run_sync(replicas.approve, payee)

    async def scenario():
        async with client_of(replicas.servers[kind], family) as client:
            return await client.call_tool("pay", {"payee": payee, "amount": 900}, progress_callback=on_progress)

    result = anyio.run(scenario)
    assert (result.is_error, "receipt" in result.content[0].text) == (False, True)
    assert heard[0] == (0, f"Waiting for the approver to decide {replicas.request(payee)['id']}")
    assert (heard[0][0] < heard[1][0], len(received(replicas.folder, about=payee))) == (True, 1)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["sessions", "stateless"])
def test_a_call_that_its_client_has_given_up_never_runs(replicas, family, kind):
    payee = fresh()
    call = {"object": PAY, "parameters": {"payee": payee, "amount": 900}, "idempotency_key": payee}

    async def scenario():
        async with client_of(replicas.servers[kind], family) as client:
            with pytest.raises(MCPError, match=r"(?i)timed out"):
                await client.call_tool("run_action", call, read_timeout_seconds=1.5)
            await client.list_tools()  # the cancellation has then been sent
            await anyio.to_thread.run_sync(replicas.assert_never_runs, payee)
            return await client.call_tool("run_action", call)

    assert anyio.run(scenario).structured_content["status"] == "ran"


@contextmanager
def legacy_call(server, payee, id):
    """An open call of an MCP client of the handshake versions. Gives the lines of its answer."""
    headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": VERSIONS["legacy"]}
    hello = {"protocolVersion": VERSIONS["legacy"], "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    greeted = server.client.post("/mcp", json=message("initialize", hello, id=0), headers=headers)
    if session := greeted.headers.get("mcp-session-id"):
        headers["mcp-session-id"] = session
    server.client.post("/mcp", json=message("notifications/initialized", {}), headers=headers)
    call = message("tools/call", {"name": "pay", "arguments": {"payee": payee, "amount": 900}}, id=id)
    with server.client.stream("POST", "/mcp", json=call, headers=headers) as response:
        yield response, headers


def message(method, params, **id):
    return {"jsonrpc": "2.0", "method": method, "params": params} | id


def test_a_cancellation_that_reaches_another_replica_ends_only_that_call(replicas):
    cancelled, kept, servers = fresh(), fresh(), replicas.servers
    with (
        legacy_call(servers["stateless"], cancelled, cancelled) as (_, headers),
        legacy_call(servers["stateless"], kept, kept) as (answer, _),
    ):
        replicas.request(cancelled)
        cancellation = message("notifications/cancelled", {"requestId": cancelled})
        assert servers["other"].client.post("/mcp", json=cancellation, headers=headers).status_code == 202
        replicas.assert_never_runs(cancelled)
        replicas.approve(kept)
        assert b"receipt" in answer.read()


@pytest.mark.parametrize("kind", ["sessions", "stateless"])
def test_a_call_whose_mcp_connection_is_lost_never_runs(replicas, kind):
    with legacy_call(replicas.servers[kind], payee := fresh(), payee):
        replicas.request(payee)
    replicas.assert_never_runs(payee)


@pytest.mark.parametrize("path", ["/v1/run/action", "/a2a"])
def test_over_rest_and_a2a_a_call_waits_until_its_client_hangs_up(replicas, aside, path):
    def send(payee, timeout):
        body = {"object": PAY, "parameters": {"payee": payee, "amount": 900}, "k": 0}
        if path == "/a2a":
            parts = [{"data": {"skill": "run_action", "arguments": body}}]
            body = message("SendMessage", {"message": {"messageId": payee, "role": "ROLE_USER", "parts": parts}}, id=1)
        return replicas.servers["sessions"].client.post(
            path, json=body, headers={"a2a-version": "1.0"}, timeout=timeout
        )

    call = aside(send, waits := fresh(), PATIENCE)
    replicas.approve(waits)
    assert '"status":"ran"' in call.result().text
    with pytest.raises(httpx2.ReadTimeout):
        send(gone := fresh(), 1)
    replicas.assert_never_runs(gone)


def test_a_server_that_stops_answers_its_waiting_calls_as_held(tmp_path, aside):
    config = write_config(tmp_path, LARGE, approvals={"wait": "1h"})
    with HttpServer("--config", config, RSTA_DATA_DIR=tmp_path / "state") as server:
        call = aside(server.rest.post, "/v1/run/action", {"object": PAY, "parameters": {"payee": "b", "amount": 900}})
        Replicas(tmp_path, {}).request(PAY)
        server.process.send_signal(signal.SIGTERM)
        run = call.result().json()
    assert (run["status"], "will not run by itself" in run["message"]) == ("held", True)
