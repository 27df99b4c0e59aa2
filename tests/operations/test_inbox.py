"""The story of a request and the list of requests, in both databases."""

import time

import pytest
from bank import CONFIRMED, LARGE, OPERATOR

from rsta.core.authority import Caller
from rsta.core.errors import ConflictError
from rsta.store.inbox import RequestFilter, interruptions_by_rule


def approver(name, **authority):
    return Caller(name, frozenset({"approver"}), **authority)


def decide(bank, run, name, yes, reason=None):
    return bank.service.approval_queue.decide(approver(name), run.approval_id, yes=yes, channel="rest", reason=reason)


def story(bank, run):
    record = bank.service.approval_queue.find(OPERATOR, run.approval_id)
    return [(one.decided_by, one.yes, one.reason, one.counted) for one in record.decisions]


def test_a_stale_decision_is_told_what_happened_and_every_one_is_kept_in_order(replica):
    bank = replica(LARGE)
    held = bank.pay(900, k=0)
    assert [decide(bank, held, "ann", True, "Seen").notice for _ in range(2)] == [None, None]
    assert "already approved by ann" in decide(bank, held, "ben", True).notice
    withdrawn = decide(bank, held, "cy", False, "Paid twice")
    assert (withdrawn.status, "had been approved by ann" in withdrawn.notice) == ("rejected", True)
    for _ in range(2):
        with pytest.raises(ConflictError, match=r"already rejected by cy .*Paid twice.* on record"):
            decide(bank, held, "ann", True, "Seen again")
    assert story(bank, held) == [
        ("ann", True, "Seen", True),
        ("ben", True, None, False),
        ("cy", False, "Paid twice", True),
        ("ann", True, "Seen again", False),
    ]
    assert bank.pay(900, k=0).status == "refused"


def test_a_request_says_what_came_of_its_call(replica):
    bank = replica(LARGE)
    held = [bank.pay(900, *payment, k=0) for payment in (["bob"], ["nobody"], ["bob", "die"], ["unsent"])]
    for run in held:
        decide(bank, run, "ann", True)
    for payment in (["bob"], ["nobody"], ["bob", "die"]):
        bank.pay(900, *payment, k=0)
    assert [one.call_status for one in bank.requests(pending_only=False)] == [None, "unknown", "failed", "ran"]
    with pytest.raises(ConflictError, match=r"approved by ann .* the call failed"):
        decide(bank, held[1], "ben", False)
    assert story(bank, held[1])[-1] == ("ben", False, None, False)


def test_the_next_approver_sees_who_rejected_the_same_call(replica):
    bank = replica(LARGE)
    decide(bank, bank.pay(900, k=0), "ann", False, "Not our supplier")
    bank.skipped += 7_200
    bank.pay(901, k=0), bank.pay(900.0, k=0), bank.pay(900, principal={"id": "another"}, k=0)
    earlier = [[(one.decided_by, one.reason) for one in request.earlier] for request in bank.requests()]
    assert earlier == [[("ann", "Not our supplier")], [("ann", "Not our supplier")], []]


def test_pages_reach_every_request_that_is_the_readers_and_matches(replica):
    abroad = LARGE | {"name": "abroad", "when": "args.payee == 'Müller_50%'", "delegate": "legal"}
    bank = replica(LARGE, abroad, CONFIRMED)
    ids = [bank.pay(900 + n, k=0).approval_id for n in range(5)]
    bank.pay(5, "Müller_50%", k=0)
    bank.service.run_action("bank.close_account", {"account_id": "A-7"}, principal={"id": "kim"}, k=0)
    queue, reader = bank.service.approval_queue, approver("ann", delegates=("app*",))

    first = queue.page(reader, RequestFilter("pending"), limit=3)
    results = queue.decide_several(reader, [*ids[2:], "a_wrong"], yes=True, channel="rest", reason=None)
    second = queue.page(reader, RequestFilter("pending"), limit=3, after=first.next)
    assert [one.id for one in first.requests + second.requests] == ids[::-1]
    assert (first.total, second.total, second.next) == (5, 2, None)
    assert [bool(one.error) for one in results] == [False, False, False, True]

    def count(reader=OPERATOR, **wanted):
        return queue.page(reader, RequestFilter(**wanted), limit=1).total

    assert [count(search=words) for words in ("PAY müller", "%", "ann", ids[0][4:], "pay kim")] == [1, 1, 3, 1, 0]
    assert (count(rule="abroad"), count(rule="broad"), count(start=time.time())) == (1, 0, 0)
    assert [count(approver("x", delegates=(), principal={"id": id})) for id in ("kim", "lee")] == [1, 0]


def test_rules_are_counted_by_how_often_they_interrupt_and_how_people_answer(replica):
    bank = replica(LARGE, LARGE | {"name": "huge", "when": "args.amount > 5000", "delegate": "board"})
    for n in range(4):
        bank.decide(bank.pay(900 + n, k=0))
    bank.grant(bank.pay(800, k=0), scope="principal")
    bank.decide(bank.pay(9_000, k=0), yes=False)
    bank.pay(9_001, k=0), bank.pay(700, k=0)
    counted = [tuple(vars(one).values()) for one in interruptions_by_rule(bank.log.database, 0, time.time())]
    assert counted == [("large", 5, 5, 0, 0, 1, True), ("huge", 2, 0, 1, 1, 0, False)]


def test_an_outcome_and_its_correction_each_have_their_own_time(replica):
    bank = replica()
    id, times = bank.pay(5, k=0).trajectory_id, [time.time()]
    for success in (True, False):
        bank.service.report_outcome(id, success)
        times.append(time.time())
    first, second = bank.log.outcomes(id)
    assert times[0] <= first.created_at <= times[1] <= second.created_at <= times[2]
