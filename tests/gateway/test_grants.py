"""A grant allows the like of an approved call, and nothing beyond its bounds."""

import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count

import pytest
from bank import CHECKED, CONFIRMED, LARGE, OPERATOR, PAY, command, fresh, open_bank
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from rsta.core.approvals import Approval
from rsta.core.authority import Caller
from rsta.core.errors import ConflictError, ForbiddenError, RequestError
from rsta.frontends.cli.main import app
from rsta.gateway.grants import GrantTerms, grant_from

EVERY = {"name": "every", "object": PAY, "require": "approval"}
BARRED = {"name": "barred", "object": PAY, "when": "has(args.memo) && args.memo == 'barred'", "require": "forbid"}
UNSURE = {"name": "unsure", "object": PAY, "when": "has(args.memo) && args.memo == 'odd' && principal.flag"}
RULES = EVERY, BARRED, UNSURE | {"require": "forbid"}

CENTS = st.integers(1, 60_000).map(lambda cents: cents / 100)
PAYMENT = st.fixed_dictionaries(
    {"amount": st.one_of(CENTS, CENTS, CENTS, st.sampled_from([0, -500, 1e-9, 1e30]))},
    optional={"differs": st.sampled_from(["barred", "odd", "payee", "trajectory", "principal", "caller"])},
)
STEPS = st.lists(st.one_of(*6 * [PAYMENT], st.sampled_from(["revoke", "later"])), min_size=1, max_size=8)
TERMS = st.fixed_dictionaries(
    {"scope": st.sampled_from(["trajectory", "principal"]), "up_to": st.integers(1, 1_500)},
    optional={"most_calls": st.integers(1, 4), "same": st.just(["payee"])},
)


@pytest.fixture(scope="module")
def strict_bank(tmp_path_factory):
    with open_bank(tmp_path_factory.mktemp("bank"), *RULES) as bank:
        yield bank


@pytest.mark.drill
@settings(derandomize=True, max_examples=100, deadline=None)
@given(TERMS, STEPS)
@example({"scope": "principal", "up_to": 1_000}, 5 * [{"amount": 300}])
@example({"scope": "principal", "up_to": 1}, [{"amount": part} for part in (0.1, 0.2, 0.7, 1e-9)])
@example({"scope": "principal", "up_to": 100}, [{"amount": -500}, {"amount": 600}])
@example({"scope": "principal", "up_to": 100}, [{"amount": 5, "differs": memo} for memo in ("barred", "odd")])
def test_exactly_the_calls_within_a_grants_bounds_run_and_none_that_is_forbidden(strict_bank, terms, steps):
    bank, who, memos = strict_bank, fresh(), count()
    first = bank.pay(1, who, "first", principal={"id": who}, k=0)
    grant = bank.grant(first, amount="amount", **terms)
    spent, calls, is_over = Decimal(0), 0, False
    for step in steps:
        if isinstance(step, str):
            if step == "revoke":
                bank.service.approval_queue.revoke(OPERATOR, grant.id)
            else:
                bank.skipped += 3_600
            is_over = True
            continue
        differs, amount = step.get("differs"), Decimal(str(step["amount"]))
        memo = differs if differs in ("barred", "odd") else f"{who} {next(memos)}"
        run = bank.service.for_caller(Caller("another") if differs == "caller" else None).run_action(
            PAY,
            {"payee": "eve" if differs == "payee" else who, "amount": step["amount"], "memo": memo},
            principal={"id": fresh() if differs == "principal" else who},
            trajectory_id=None if differs in ("trajectory", "principal", "caller") else first.trajectory_id,
            k=0,
        )
        harmless = [None, "payee" * ("same" not in terms), "trajectory" * (terms["scope"] == "principal")]
        has_room = amount >= 0 and spent + amount <= terms["up_to"] and calls < terms.get("most_calls", 99)
        allowed = differs in harmless and has_room and not is_over
        assert run.status == ("ran" if allowed else "refused" if differs == "barred" else "held")
        spent, calls = spent + amount * allowed, calls + allowed
    sent = [call["arguments"] for call in bank.received() if who in json.dumps(call)]
    assert sum(Decimal(str(call["amount"])) for call in sent) == spent <= terms["up_to"]
    assert len(sent) == calls


def grant_for(parameters, **terms):
    known = {"id": "a_1", "kind": "approval", "status": "pending", "object": "order", "rules": [], "reasons": []}
    known |= {"delegate": "d", "caller_id": "c", "principal_id": None, "trajectory_id": "t"}
    request = Approval(**known, parameters=parameters, created_at=0, expires_at=1)
    return grant_from(request, GrantTerms(**{"lasts": 60} | terms), 0, by="ann", channel="rest", reason=None)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.integers(-50, 600), min_size=1, max_size=4), max_size=8))
def test_splitting_an_amount_over_lines_and_calls_gains_nothing(orders):
    grant, passed = grant_for({"lines": [{"price": 5}]}, amount="lines.price", up_to=1_000), 0
    for prices in orders:
        call = {"lines": [{"price": price} for price in prices]}
        assert grant.covers("order", call) == (min(prices) >= 0 and passed + sum(prices) <= 1_000)
        if grant.covers("order", call):
            grant, passed = grant.model_copy(update={"spent": grant.spent_after(call)}), passed + sum(prices)


@pytest.mark.parametrize(
    ("total", "covered"),
    [
        ({"value": "99.50", "currency": "JPY"}, True),
        ({"value": 5, "currency": "EUR"}, False),
        ({"value": 5}, False),
        ({"currency": "JPY"}, False),
        ({"value": 5, "Value": 5_000, "currency": "JPY"}, False),
        *(({"value": odd, "currency": "JPY"}, False) for odd in ("1e9", "1,000", "NaN", True, None, [], {}, 10**400)),
    ],
)
def test_a_limit_passes_only_a_plain_amount_in_the_same_currency(total, covered):
    grant = grant_for({"total": {"value": 5, "currency": "JPY"}}, amount="total.value", up_to=100)
    assert (grant.covers("order", {"total": total}), grant.covers("other", {"total": total})) == (covered, False)


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"up_to": 5}, "This call has: total.value, count"),
        ({"up_to": 5, "amount": "payee"}, "This call has: total.value, count"),
        ({"same": ["payer"]}, "no argument `payer`"),
        ({"lasts": "31d"}, "within 30 days"),
        ({"lasts": None}, "needs one end"),
    ],
)
def test_terms_that_do_not_fit_are_refused_with_the_remedy(terms, words):
    with pytest.raises(RequestError, match=words):
        grant_for({"payee": "bob", "total": {"value": 5}, "count": 2}, **terms)


def test_racing_replicas_spend_a_grant_once(url, serve):
    banks = [serve(LARGE, url=url) for _ in range(2)]
    banks[0].grant(banks[0].pay(501, k=0), scope="principal", amount="amount", up_to=2_000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: banks[n % 2].pay(600, f"payee {n}", k=0), range(8)))
    assert len(banks[0].received()) == 3


def test_a_grant_stands_in_only_for_the_approval_that_its_request_asked_for(serve):
    bank = serve(LARGE)
    bank.grant(bank.pay(900, k=0), scope="principal")
    others = [
        LARGE | {"name": "newer"},
        LARGE | {"delegate": "board"},
        *(LARGE | {"require": need} for need in ("confirm", "wait", "forbid")),
        CHECKED | {"name": "large", "require": {"verify": "bank.check_payee", "with": {"payee": "args.absent"}}},
    ]
    assert "ran" not in [serve(rule).pay(700 + n, k=0).status for n, rule in enumerate(others)]
    held = serve(LARGE, CHECKED).pay(800, k=0)
    assert (held.requires, bank.service.approval_queue.grants(OPERATOR, active_only=True, limit=9)[0].calls) == (
        ["checked"],
        0,
    )


def test_a_rejection_and_an_expiry_hold_against_a_grant(serve):
    bank = serve(LARGE)
    bank.decide(bank.pay(700, k=0), yes=False)
    bank.grant(bank.pay(900, k=0), scope="principal", lasts="10m")
    assert [bank.pay(amount, k=0).status for amount in (700, 701)] == ["refused", "ran"]
    for bank.skipped in (601, 0):
        assert bank.pay(702, k=0).status == "held"


def test_a_slate_offers_the_call_that_a_grant_covers(serve):
    bank = serve(LARGE)
    bank.grant(bank.pay(900, k=0), scope="principal", amount="amount", up_to=700)

    def requires(amount):
        call = {"payee": "bob", "amount": amount}
        slate = bank.service.rank_actions(f"Pay bob {amount}", proposed=[{"object": PAY, "parameters": call}], k=50)
        return next(step.requires for step in slate.interventions if (step.mode, step.parameters) == ("act", call))

    assert [requires(700), requires(701)] == [[], ["large"]]


def test_only_the_delegate_grants_and_revokes_and_never_for_themselves_or_a_confirmation(serve):
    bank, terms = serve(LARGE, CONFIRMED), GrantTerms(lasts="1h")
    queue, held = bank.service.approval_queue, bank.pay(900, principal={"id": "kim"}, k=0)
    lawyer = Caller("lee", frozenset({"approver"}), delegates=("legal",))
    for caller in (Caller(), lawyer, Caller("kim", frozenset({"approver"}), {"id": "kim"})):
        with pytest.raises(ForbiddenError):
            queue.decide(caller, held.approval_id, yes=True, channel="rest", reason=None, grant=terms)
    with pytest.raises(RequestError, match="cannot become a grant"):
        bank.grant(bank.service.run_action("bank.close_account", {"account_id": "A-7"}, k=0))
    bank.decide(rejected := bank.pay(901, k=0), yes=False)
    with pytest.raises(ConflictError):
        bank.grant(rejected)
    grant = bank.grant(held)
    with pytest.raises(ForbiddenError):
        queue.revoke(lawyer, grant.id)
    assert [queue.grants(who, active_only=False, limit=9) for who in (lawyer, OPERATOR)] == [[], [grant]]


def test_grants_are_made_listed_logged_and_revoked_by_command(serve):
    bank = serve(LARGE)
    state, held = bank.folder / "state", bank.pay(900, k=0)
    add = ("grants", "add", held.approval_id, "--for", "2h", "--scope", "principal", "--by", "ann", "--up-to")
    grant, retried = (command(state, *add, limit)["grant"] for limit in ("amount=1500", "amount=9000"))
    assert (retried, grant["up_to"]) == (grant, 1_500)
    assert [bank.pay(amount, k=0).status for amount in (900, 600.25, 900)] == ["ran", "ran", "held"]
    [used] = command(state, "approvals", "list", "--grant", grant["id"])
    assert [used[key] for key in ("decided_by", "channel", "call_status")] == ["ann", "grant", "ran"]
    shown = CliRunner().invoke(app, ["grants", "list"], env={"RSTA_DATA_DIR": str(state)}).stdout
    assert "amount: 600.25 of 1,500 spent" in shown
    assert command(state, "grants", "revoke", grant["id"], "--by", "ben")["revoked_by"] == "ben"
    assert (bank.pay(501, k=0).status, command(state, "grants", "list")) == ("held", [])
    assert [one["status"] for one in command(state, "grants", "list", "--all")] == ["revoked"]


def test_several_requests_are_decided_by_one_command_and_a_wrong_id_stops_no_other(serve):
    bank = serve(LARGE)
    ids = [bank.pay(900 + n, k=0).approval_id for n in range(2)]
    arguments = ["approvals", "reject", ids[0], "a_wrong", ids[1], "--reason", "Not today"]
    invoked = CliRunner().invoke(app, arguments, env={"RSTA_DATA_DIR": str(bank.folder / "state")})
    assert (invoked.exit_code, invoked.stdout.count("Rejected"), "no request a_wrong" in invoked.stdout) == (2, 2, True)
    assert bank.requests() == []
