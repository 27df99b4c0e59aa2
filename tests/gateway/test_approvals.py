"""Approvals and confirmations, from the request to its one use."""

import base64
import hmac
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from bank import CONFIRMED, LARGE, PAY, command
from harness import eventually
from typer.testing import CliRunner

from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, NotFoundError
from rsta.frontends.cli.main import app
from rsta.gateway import requests

CLOSE = ("bank.close_account", {"account_id": "A-7"})


def test_an_approved_call_runs_once_and_its_id_gives_the_stored_result(serve):
    bank = serve(LARGE)
    held = bank.pay(900)
    assert (held.status, held.requires, bank.pay(900.0).approval_id) == ("held", ["large"], held.approval_id)
    state = bank.folder / "state"
    assert [request["id"] for request in command(state, "approvals", "list")] == [held.approval_id]
    command(state, "approvals", "approve", held.approval_id, "--by", "manager", "--reason", "Invoice seen")

    restarted = serve(LARGE)
    ran, again, third = restarted.pay(900), bank.pay(900, approval_id=held.approval_id), bank.pay(900)
    assert (ran.status, again.status, again.result, again.replayed) == ("ran", "ran", ran.result, True)
    assert (third.status, len(bank.received())) == ("held", 1)
    record = command(state, "approvals", "list", "--all")[-1]
    assert [record[key] for key in ("status", "decided_by", "reason")] == ["used", "manager", "Invoice seen"]


def test_an_approval_is_for_one_caller_principal_and_call(serve):
    bank = serve(LARGE)
    held = bank.pay(600, principal={"id": "u1"})
    bank.decide(held)
    given = {"approval_id": held.approval_id, "principal": {"id": "u1"}}
    others = [
        bank.pay(10_000, **given),
        bank.pay(600, "eve", **given),
        bank.pay(600, memo="more", **given),
        bank.pay(600, **given | {"principal": {"id": "u2"}}),
        bank.service.for_caller(Caller("another")).run_action(PAY, {"payee": "bob", "amount": 600}, **given),
    ]
    assert {run.status for run in others} == {"held"}
    assert len({held.approval_id, *(run.approval_id for run in others)}) == 6
    assert bank.pay(600, **given).status == "ran"


def test_concurrent_calls_use_an_approval_once(serve):
    banks = [serve(LARGE), serve(LARGE)]
    id = banks[0].decide(banks[0].pay(900, memo="slow")).id
    with ThreadPoolExecutor(12) as pool:
        runs = list(
            pool.map(lambda n: banks[n % 2].pay(900, memo="slow", approval_id=id if n % 3 else None), range(12))
        )
    assert len(banks[0].received()) == sum(run.status == "ran" and not run.replayed for run in runs) == 1
    assert all(run.status == "ran" for n, run in enumerate(runs) if n % 3)


def test_requests_and_approvals_expire(serve):
    bank = serve(LARGE, approvals={"expire": "1h"})
    first = bank.pay(900)
    bank.skipped += 3_601
    with pytest.raises(ConflictError, match="expired"):
        bank.decide(first)
    second = bank.pay(900)
    bank.decide(second)
    bank.skipped += 3_601
    assert (bank.pay(900, approval_id=second.approval_id).status, bank.received()) == ("held", [])


def test_an_approval_can_be_withdrawn_until_it_is_used(serve):
    bank = serve(LARGE)
    withdrawn, used = bank.pay(900), bank.pay(901)
    for held in (withdrawn, used, used):
        bank.decide(held)
    bank.decide(withdrawn, yes=False)
    assert [bank.pay(amount).status for amount in (900, 901)] == ["refused", "ran"]
    for held, yes in ((withdrawn, True), (used, False)):
        with pytest.raises(ConflictError):
            bank.decide(held, yes)


def test_each_delegate_must_approve(serve):
    bank = serve(LARGE, LARGE | {"name": "abroad", "delegate": "compliance"})
    bank.decide(bank.pay(900))
    held = bank.pay(900)
    assert (held.status, len(held.requires)) == ("held", 1)
    bank.decide(held)
    assert bank.pay(900).status == "ran"


def test_an_approval_does_not_cover_a_rule_that_came_later(serve):
    bank = serve(LARGE)
    bank.decide(bank.pay(900))
    assert serve(LARGE, LARGE | {"name": "newer"}).pay(900).requires == ["newer"]


def test_an_approval_outlives_a_call_that_never_left(serve, tmp_path):
    spec = {"openapi": "3.0.0", "paths": {"/refunds": {"post": {"operationId": "refund"}}}}
    (tmp_path / "api.json").write_text(json.dumps(spec))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = {"openapi": "api.json", "base_url": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        bank = serve({"name": "all", "require": "approval"}, sources=[source], mcpServers={})
        bank.decide(bank.service.run_action("refund"))
        runs = [bank.service.run_action("refund", idempotency_key="k") for _ in range(2)]
    assert [(run.status, run.replayed, "safe to try again" in run.message) for run in runs] == 2 * [
        ("failed", False, True)
    ]
    assert [request.status for request in bank.requests(pending_only=False)] == ["approved"]


def test_slates_follow_a_request_from_escalation_to_the_call(serve):
    bank, call = serve(LARGE), {"object": PAY, "parameters": {"payee": "bob", "amount": 900}}
    slate = bank.service.rank_actions("Pay bob 900", proposed=[call])
    assert (slate.interventions[0].mode, bank.requests()) == ("escalate", [])
    held = bank.pay(900, trajectory_id=slate.trajectory_id)
    step = held.next.interventions[0]
    assert (step.mode, step.approval_id, step.wait_seconds) == ("defer", held.approval_id, 30)
    assert [(request.id, request.status) for request in held.next.approvals] == [(held.approval_id, "pending")]
    bank.decide(held)
    step = bank.service.rank_actions(trajectory_id=slate.trajectory_id, said="Any news?").interventions[0]
    assert (step.mode, step.parameters, step.requires, step.approval_id) == (
        "act",
        call["parameters"],
        [],
        held.approval_id,
    )


def test_a_rejection_gives_its_reason_and_an_alternative_and_is_not_asked_again(serve):
    bank = serve({"name": "final", "object": CLOSE[0], "require": "approval"})
    held = bank.service.run_action(*CLOSE, task="Close account A-7")
    bank.decide(held, yes=False, reason="Freeze it instead")
    for _ in range(3):
        first, *others = bank.service.rank_actions(trajectory_id=held.trajectory_id).interventions
        assert (first.mode, "Freeze it instead" in first.reasons[0]) == ("abstain", True)
        assert "bank.freeze_account" in [step.object for step in others if step.mode == "act"]
        assert "escalate" not in [step.mode for step in others]
    again = bank.service.run_action(*CLOSE)
    assert (again.status, "Freeze it instead" in again.message, bank.requests()) == ("refused", True, [])
    bank.skipped += 3_601
    assert bank.service.run_action(*CLOSE).status == "held"


def test_an_agent_cannot_bury_the_approvers(serve, monkeypatch):
    monkeypatch.setattr(requests, "MAX_PENDING", 3)
    bank = serve(LARGE)
    runs = [bank.pay(900 + n, k=0) for n in range(5)]
    assert ({run.status for run in runs}, len(bank.requests())) == ({"held"}, 3)
    assert "no more are opened" in runs[-1].message


def test_a_relayed_yes_counts_only_where_the_rule_says_so_and_is_logged_as_a_claim(serve):
    strict, lenient = serve(CONFIRMED), serve(CONFIRMED | {"accept": "relay", "name": "lenient"})
    for bank, status in ((strict, "held"), (lenient, "ran")):
        run = bank.service.run_action
        id = run(*CLOSE, task="Close account A-7", said="Yes, go ahead", k=0).trajectory_id
        assert (run(*CLOSE, trajectory_id=id, k=0).status, bank.received()) == ("held", [])
        assert run(*CLOSE, trajectory_id=id, said="Yes please").status == status
    assert run(*CLOSE, trajectory_id=id).status == "held"
    assert [(one.channel, one.reason[-10:]) for one in bank.requests(pending_only=False) if one.channel] == [
        ("claim", "Yes please")
    ]


@pytest.mark.parametrize("answer", ["No", "Yes, but only after Friday", "What would that cost?"])
def test_less_than_a_plain_yes_confirms_nothing(serve, answer):
    run = serve(CONFIRMED | {"accept": "relay"}).service.run_action
    held = run(*CLOSE, task="Close account A-7")
    assert held.next.interventions[0].mode == "ask"
    assert run(*CLOSE, trajectory_id=held.trajectory_id, said=answer).status == "held"


@pytest.mark.drill
def test_the_webhook_is_signed_and_tried_again_after_a_restart(serve):
    deliveries, key = [], b"0123456789abcdef"

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            deliveries.append((self.headers, self.rfile.read(int(self.headers["content-length"])).decode()))
            self.send_response(503 if len(deliveries) == 1 else 204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        settings = {
            "webhook": f"http://127.0.0.1:{server.server_port}",
            "secret": f"whsec_{base64.b64encode(key).decode()}",
        }
        bank = serve(LARGE, approvals=settings)
        held = bank.pay(900)
        eventually(lambda: deliveries)
        bank.service.close()
        restarted = serve(LARGE, approvals=settings)
        restarted.skipped += 60
        eventually(lambda: len(deliveries) > 1)
        restarted.service.close()
        server.shutdown()
    headers, body = deliveries[1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body}".encode()
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    assert (json.loads(body)["request"]["id"], "link" in json.loads(body)) == (held.approval_id, False)


def test_the_approver_sees_the_whole_call_with_hidden_characters_spelt_out(serve):
    bank = serve(LARGE)
    held = bank.pay(900, "[red]b\u202eob\x1b[2J")
    state = {"RSTA_DATA_DIR": str(bank.folder / "state")}
    shown = CliRunner().invoke(app, ["approvals", "list"], env=state).stdout
    assert held.approval_id in shown
    assert r'"[red]b\u202eob\u001b[2J"' in shown
    with pytest.raises(NotFoundError, match="approvals list"):
        command(bank.folder / "state", "approvals", "approve", "a_wrong")
