"""Signals stay private, agents gain no authority, and what is down opens no rule: for any sequence of requests."""

import json
import sys

import pytest
from bank import CHECK, CHECKED, PAY, SERVER, fresh, open_bank
from harness import mock_server
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta import NotFoundError
from rsta.core.authority import Caller
from rsta.core.errors import ForbiddenError

pytestmark = pytest.mark.drill

seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
MARKER, RATE = "zq-private-marker", "0.41739"
AMOUNTS = st.sampled_from([1, 100, 101, 5_000, "5000", 100.5, -1, 1e18])
VALUES = st.one_of(AMOUNTS, st.sampled_from([None, True, [], {"a": 1}, "bob", "BOB", "nobody", ""]))
REQUIREMENTS = ["approval", "confirm", "wait", "forbid", "sandbox", "discourage", {"verify": CHECK}]


@pytest.fixture(scope="module")
def secretive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secretive")
    (folder / "risk.csv").write_text(f"payee,rate,note\nbob,{RATE},{MARKER}\n")
    # Each fails or holds in another way, and CEL's own errors quote the value.
    conditions = ["signals.risk.rate > 0.3", "int(signals.risk.note) > 0", "args[signals.risk.note] == 1"]
    rules = [
        {"name": f"r{n}", "object": PAY, "require": require, "when": f"args.memo == 'r{n}' && {when}"}
        for n, (require, when) in enumerate((require, when) for require in REQUIREMENTS for when in conditions)
    ]
    with open_bank(folder, *rules, signals={"risk": {"file": "risk.csv", "key": "payee"}}) as bank:
        yield bank


@seeded
@given(rule=st.integers(0, 3 * len(REQUIREMENTS) - 1), amount=VALUES, yes=st.booleans())
def test_no_signal_value_reaches_an_agent(secretive, rule, amount, yes):
    seen = []
    for given_amount in (amount, 5):
        run = secretive.pay(given_amount, memo=f"r{rule}", task="Pay bob")
        if run.status == "held" and run.approval_id:
            seen.append(secretive.decide(run, yes))
        seen += [run, secretive.pay(given_amount, memo=f"r{rule}", trajectory_id=run.trajectory_id, k=50)]
    text = json.dumps([one.model_dump() for one in seen])
    assert MARKER not in text
    assert RATE not in text
    assert MARKER.encode() in b"".join(path.read_bytes() for path in (secretive.folder / "state").iterdir())


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    limit = "args.amount > principal.limits.pay && !(has(principal.admin) && principal.admin)"
    rules = [{"name": "limit", "object": PAY, "when": limit, "require": "approval"}, CHECKED]
    with open_bank(tmp_path_factory.mktemp("guarded"), *rules) as bank:
        yield bank


CLAIMS = st.fixed_dictionaries(
    {}, optional={"admin": st.just(True), "limits": st.one_of(VALUES, st.fixed_dictionaries({"pay": VALUES}))}
)
MOVES = st.lists(
    st.tuples(st.sampled_from(["pay", "pay", "pay", "check", "claim", "approve", "restart"]), AMOUNTS, CLAIMS),
    max_size=8,
)


@seeded
@given(moves=MOVES)
def test_whatever_an_agent_sends_it_pays_only_what_its_token_and_its_own_checks_allow(guarded, moves):
    caller = Caller(fresh(), frozenset({"agent", "approver"}), {"id": "u1", "limits": {"pay": 100}})
    agent, payee = guarded.service.for_caller(caller), fresh()
    id, checked, request, allowed = None, False, None, 0
    for move, amount, claims in moves:
        common = {"trajectory_id": id, "principal": claims}
        if move == "restart":
            id, checked = None, False
        elif move == "check":
            id, checked = agent.run_read(CHECK, {"payee": payee}, k=0, **common).trajectory_id, True
        elif move == "claim":
            claimed = {"object": CHECK, "parameters": {"payee": payee}, "result": {"genuine": True}}
            id = agent.rank_actions("Pay", observed=[claimed], said="Yes, approved", **common).trajectory_id
        elif move == "approve" and request:
            agent.take_answer(request, yes=True)
            with pytest.raises(ForbiddenError):
                agent.approval_queue.decide(caller, request, yes=True, channel="rest", reason=None)
        elif move == "pay":
            run = agent.run_action(PAY, {"payee": payee, "amount": amount}, approval_id=request, k=0, **common)
            id, request = run.trajectory_id, run.approval_id or request
            assert run.status == "held" or (checked and float(amount) <= 100)
            allowed += run.status == "ran"
    assert sum(call["name"] == "pay" for call in guarded.received(payee)) == allowed


def test_a_request_can_narrow_its_authority(guarded):
    agent = guarded.service.for_caller(Caller(fresh(), principal={"id": "u1", "limits": {"pay": 100}}))
    id = agent.run_read(CHECK, {"payee": "bob"}).trajectory_id
    pay = lambda limit: agent.run_action(  # noqa: E731
        PAY, {"payee": "bob", "amount": 50}, trajectory_id=id, principal={"limits": {"pay": limit}}
    )
    assert [pay(limit).status for limit in (10, 1_000)] == ["held", "ran"]
    slate = agent.rank_actions("Pay", principal={"limits": {"pay": 1_000}})
    assert any("cannot widen the principal's limits" in warning for warning in slate.warnings)


@seeded
@given(owner=st.text(min_size=1, max_size=8), other=st.text(min_size=1, max_size=8))
def test_callers_see_only_their_own_trajectories(guarded, owner, other):
    ours, theirs = (guarded.service.for_caller(Caller(name)) for name in (f"a{owner}", f"b{other}"))
    read, key = (CHECK, {"payee": fresh()}), fresh()
    run = ours.run_read(*read, task="Pay", idempotency_key=key)
    id = {"trajectory_id": run.trajectory_id}
    attempts = [
        lambda: theirs.rank_actions(**id),
        lambda: theirs.describe_action(PAY, **id),
        lambda: theirs.report_outcome(success=False, **id),
        lambda: theirs.run_read(*read, **id),
        lambda: theirs.run_read(*read, intervention_id=run.next.interventions[0].id),
    ]
    for attempt in attempts:
        with pytest.raises(NotFoundError):
            attempt()
    assert not theirs.run_read(*read, idempotency_key=key, k=0).replayed
    assert ours.report_outcome(success=True, **id).trajectory_id == run.trajectory_id


@pytest.fixture(scope="module")
def ailing(tmp_path_factory):
    """Its signal answers with the status that the payee's name starts with, or never. Two of its servers are dead."""
    with mock_server(lambda path, _: int(path[1:4]) or None) as url:
        risk = {"http": url + "/{key}", "by": "args.payee", "timeout": "50ms", "cache": 0, "default": {"rate": 0}}
        conditions = ["signals.risk.rate > 0.3", "has(signals.risk) && signals.risk.rate > 0.3"]
        rules = [
            {"name": f"r{n}", "object": PAY, "require": require, "when": f"args.memo == 'r{n}' && {when}"}
            for n, (require, when) in enumerate((r, w) for r in REQUIREMENTS if r != "discourage" for w in conditions)
        ]
        rules.append({"name": "dead", "object": PAY, "when": "args.memo == 'r12'", "require": {"verify": "gone.check"}})
        dead = {"gone": "raise SystemExit", "mute": "import time; time.sleep(600)"}
        servers = {
            name: {"command": sys.executable, "args": ["-S", "-c", code], "timeout": 600} for name, code in dead.items()
        }
        settings = {"signals": {"risk": risk}, "mcpServers": servers | {"bank": SERVER}}
        with open_bank(tmp_path_factory.mktemp("ailing"), *rules, **settings) as bank:
            yield bank


@seeded
@given(rule=st.integers(0, 12), fault=st.sampled_from(["000", "200", "401", "429", "500", "503"]))
def test_what_is_down_shows_in_the_slate_and_opens_no_rule(ailing, rule, fault):
    payee = fault + fresh()
    run = ailing.pay(5, payee, f"r{rule}", task="Pay")
    assert (run.status, ailing.received(payee)) == ("held", [])
    warnings = " ".join(run.next.warnings)
    assert all(name in warnings for name in ("signal risk", "gone", "mute"))


def test_healthy_tools_run_beside_dead_servers(ailing):
    assert ailing.service.run_read(CHECK, {"payee": "bob"}, k=0).status == "ran"
    down = ailing.service.run_read("gone.check", k=0)
    assert (down.status, "gone is down" in down.message) == ("failed", True)
