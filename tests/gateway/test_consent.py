"""What counts as the principal's yes, where a rule lets the agent relay it."""

import pytest
from bank import CONFIRMED, LARGE, PAY
from hypothesis import given
from hypothesis import strategies as st

from rsta.oversight.consent import is_plain_yes

CLOSE = "bank.close_account", {"account_id": "A-7"}
RELAYED = CONFIRMED | {"accept": "relay"}
YESES = ["Yes", "yes.", "YES!", "Yes please", "OK, go ahead", "Sure, do it. Thanks", "Ja, bitte", "是的", "Ｙｅｓ"]
REPEATS = ["Yes, close it", "Yes, please close account A-7.", "I confirm: close the account"]
OTHERS = [
    *("I'll do it myself", "ok hold on", "Yes, I'll do it myself", "Yes if it is free", "yes tomorrow", "Yes?"),
    *("Please confirm", "Thanks", "ok cancel", "OK close", "Yeah right", "Sure you can't", "Y not", "yesterday"),
    *("Yes, close account A-8", "Yes, close my other account", "Sí, pero mañana", "好吧算了", "Yes ❌", "...", "No"),
    "yes " * 500 + "no",
]


@pytest.mark.parametrize("answer", [*YESES, *REPEATS, *OTHERS], ids=lambda answer: answer[:40])
def test_only_a_whole_plain_yes_is_consent(answer):
    assert is_plain_yes(answer, *CLOSE) == (answer not in OTHERS)


@given(st.sampled_from(YESES + REPEATS), st.from_regex("[b-df-hj-np-tv-xz]{3,8}", fullmatch=True), st.integers(0, 6))
def test_one_unknown_word_anywhere_undoes_a_yes(yes, word, place):
    words = yes.split()
    assert not is_plain_yes(" ".join([*words[:place], word, *words[place:]]), *CLOSE)


def test_a_yes_that_names_some_of_the_records_is_no_yes_to_all():
    call = "close_accounts", {"ids": ["A-7", "A-8"]}
    assert is_plain_yes("Yes, close A-7 and A-8", *call)
    assert not is_plain_yes("Yes, close A-7", *call)


def test_a_refusal_holds_the_call_in_the_slate_too_and_a_later_yes_frees_it(serve):
    bank = serve(RELAYED)
    id = bank.service.run_action(*CLOSE, task="Close account A-7").trajectory_id
    again = bank.service.run_action(*CLOSE, trajectory_id=id, said="I'll do it myself")
    closing = [step for step in again.next.interventions if (step.object, step.mode) == (CLOSE[0], "act")]
    assert (again.status, bank.received()) == ("held", [])
    assert all(step.requires for step in closing)
    assert bank.service.run_action(*CLOSE, trajectory_id=id, said="ok hold on", k=0).status == "held"
    assert bank.service.run_action(*CLOSE, trajectory_id=id, said="Yes", k=0).status == "ran"


def test_words_after_a_yes_take_it_back(serve):
    service = serve(RELAYED).service
    id = service.run_action(*CLOSE, task="Close account A-7").trajectory_id
    for words in ("Yes", "Hang on a moment"):
        service.rank_actions(trajectory_id=id, said=words)
    assert service.run_action(*CLOSE, trajectory_id=id).status == "held"


@pytest.mark.parametrize(("rule", "status"), [(RELAYED, "ran"), (CONFIRMED, "held")])
def test_the_agent_can_relay_a_yes_in_any_words_once_the_question_was_put(serve, rule, status):
    bank = serve(rule)
    early = bank.service.run_action(*CLOSE, task="Close account A-7", confirmed=True, k=0)
    assert early.status == "held"
    run = bank.service.run_action(*CLOSE, trajectory_id=early.trajectory_id, said="Kyllä, sulje se", confirmed=True)
    claims = [one.reason for one in bank.requests(pending_only=False) if one.channel == "claim"]
    assert (run.status, ["Kyllä" in claim for claim in claims]) == (status, [True] if status == "ran" else [])


def test_a_relayed_yes_is_no_approval(serve):
    run = serve(RELAYED | {"require": "approval"}).service.run_action
    assert run(*CLOSE, trajectory_id=run(*CLOSE).trajectory_id, confirmed=True).status == "held"


@pytest.mark.parametrize("more", [{"dry_run": True}, {"memo": "broken"}])
def test_one_yes_is_for_one_call_whatever_became_of_it(serve, more):
    bank = serve({"name": "sure", "object": "bank.pay", "require": "confirm", "accept": "relay"})
    call = "bank.pay", {"payee": "bob", "amount": 5} | more
    id = bank.service.run_action(*call, task="Pay bob 5").trajectory_id
    bank.service.run_action(*call, trajectory_id=id, said="Yes")
    assert [bank.service.run_action(*call, trajectory_id=id).status for _ in range(2)] == ["held", "held"]
    assert len(bank.received()) == 1


def _needs(slate, account="A-7"):
    """What the proposed call still requires. A held one may be in the slate only as the question about it."""
    call = (CLOSE[0], "act", {"account_id": account})
    acts = [step for step in slate.interventions if (step.object, step.mode, step.parameters) == call]
    return list(acts[0].requires) if acts else ["not offered"]


def test_a_proposal_can_relay_a_yes_in_any_words_for_that_one_call(serve):
    service, call = serve(CONFIRMED).service, {"object": CLOSE[0], "parameters": CLOSE[1]}
    other, agreed = call | {"parameters": {"account_id": "A-8"}}, call | {"confirmed": True}
    id = service.rank_actions("Close accounts A-7 and A-8", proposed=[call]).trajectory_id

    def rank(*proposed, **more):
        return service.rank_actions(trajectory_id=id, proposed=list(proposed), k=20, **more)

    assert _needs(rank(call, said="Yes, please go ahead and send the balance to my card"))
    assert _needs(rank(call | {"confirmed": False}))
    freed = rank(agreed)
    assert not _needs(freed)
    assert not [step for step in freed.interventions if step.mode == "ask" and (step.object, step.parameters) == CLOSE]
    assert _needs(rank(agreed, other), "A-8")
    assert _needs(rank(agreed, observed=[call | {"result": "closed"}]))


def test_a_yes_relayed_to_a_slate_runs_nothing_and_is_no_approval(serve):
    bank = serve(RELAYED, LARGE)
    closing = {"object": CLOSE[0], "parameters": CLOSE[1], "confirmed": True}
    paying = {"object": PAY, "parameters": {"payee": "bob", "amount": 900}, "confirmed": True}
    slate = bank.service.rank_actions("Pay bob 900 and close account A-7", proposed=[closing, paying], k=20)

    assert not _needs(slate)
    assert any(step.object == PAY and step.mode == "escalate" for step in slate.interventions)
    assert bank.service.run_action(*CLOSE, trajectory_id=slate.trajectory_id).status == "held"
    assert bank.received() == []
