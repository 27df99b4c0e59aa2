"""Slates name a delegate and a protocol; hand-offs keep to both, and to the lead's authority."""

import json
from pathlib import Path

import pytest
from bank import LARGE, PAY, command, open_bank
from hypothesis import given, settings
from hypothesis import strategies as st

import rsta
from rsta.core.authority import Caller
from rsta.core.hand_offs import HandOffTurn
from rsta.core.slates import Delegate
from rsta.gateway.delegation.protocols import fault_in, progress
from rsta.gateway.delegation.track_record import since_the_last_change

TOOLS = [
    {"name": name, "description": text, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    for name, text in (("translate", "Translate a text."), ("summarise", "Summarise a report."))
]
TASK = "Translate the text"


def open_team(**delegates):
    Path("tools.json").write_text(json.dumps(TOOLS))
    Path("rsta.yaml").write_text(json.dumps({"sources": [{"tools": "tools.json"}], "delegates": delegates}))
    return rsta.load()


def steps_for(slate, tool="translate"):
    return [step for step in slate.interventions if step.object == tool and step.mode == "act"]


def first(service, tool="translate", **request):
    return steps_for(service.rank_actions(**request or {"task": TASK}, k=50), tool)[0]


def attempt(service, succeeds):
    handed = service.hand_off(first(service).id)
    service.hand_off(hand_off_id=handed.hand_off_id, answer="done")
    service.report_outcome(handed.trajectory_id, success=succeeds(handed.delegate.id))
    return handed.delegate.id


def test_a_slate_ranks_who_by_skill_cost_and_load_and_replays(url):
    team = {"dear": {"skills": "*", "cost": 0.3}, "cheap": {"skills": "translate", "capacity": 1}}
    with open_team(**team, aloof={"skills": "*", "cost": 0, "hears_from": "dear"}) as service:
        slate, stale = service.rank_actions(TASK, k=20), first(service)
        assert [step.delegate.id for step in steps_for(slate)] == ["cheap", "dear"]
        assert steps_for(slate, "summarise")[0].delegate == Delegate(id="dear", protocol="alone")
        handed = service.hand_off(steps_for(slate)[0].id, note="Into French")
        assert service.hand_off(steps_for(slate)[0].id) == handed
        assert handed.waiting_for["cheap"]["note"] == "Into French"
        assert first(service).delegate.id == "dear"
        with pytest.raises(rsta.RequestError, match="no room"):
            service.hand_off(stale.id)
        assert service.hand_off(hand_off_id=handed.hand_off_id, answer="Bonjour").answer == "Bonjour"
        assert first(service).delegate.id == "cheap"
    assert command("unused", "explain", slate.slate_id)["replays_to_same_order"]
    command("unused", "db", "prune", "--older-than", "0s")
    assert command("unused", "db", "status")["rows"]["hand_offs"] == 0


def test_outcomes_move_the_choice_and_move_it_back():
    with open_team(a={"skills": "*"}, b={"skills": "*", "cost": 0.05}) as service:
        assert [attempt(service, lambda name: name == "b") for _ in range(8)] == ["a", *"b" * 7]
        later = [attempt(service, lambda name: name == "a") for _ in range(25)]
    assert later[-8:] == ["a"] * 8


def test_a_lasting_shift_voids_the_record_before_it_and_noise_does_not():
    assert since_the_last_change([1.0] * 200 + [0.0] * 6) == [0.0] * 6
    assert len(since_the_last_change([1.0, 1.0, 0.0] * 50)) == 150


@pytest.mark.parametrize("failure", ["unreachable", "garbled"])
def test_a_delegate_that_is_not_heard_is_neither_a_pass_nor_a_failure(failure, tmp_path, monkeypatch):
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path))
    with open_team(a={"skills": "*"}) as service:
        handed = service.hand_off(first(service).id)
        ended = service.hand_off(hand_off_id=handed.hand_off_id, failure=failure)
        assert (ended.status, ended.answer) == (failure, None)
        service.report_outcome(handed.trajectory_id, success=False)
        assert service.parts.team.record.current(0).records["translate"]["alone a"].rewards == []
        slate = service.rank_actions(TASK)
        assert any("rests" in warning for warning in slate.warnings) is (failure == "unreachable")
    verdict = command(tmp_path, "why", handed.trajectory_id)
    assert (verdict["stage"], verdict["agent"]) == ("orchestration", "a")
    assert failure in verdict["summary"]


def test_a_critic_sends_an_answer_back_until_it_is_accepted():
    with open_team(a={"skills": "*"}, critic={"kind": "verifier", "skills": "*", "cost": 0}) as service:
        handed = service.hand_off(first(service).id)
        assert handed.delegate == Delegate(id="a", protocol="critic", partners=("critic",))

        def turn(**given):
            return service.hand_off(hand_off_id=handed.hand_off_id, **given)

        assert list(turn(answer="Bonjur").waiting_for) == ["critic"]
        with pytest.raises(rsta.RequestError, match="needs `accepts`"):
            turn(answer="Salut")
        assert turn(accepts=False, reason="Spelling").waiting_for["a"]["objection"] == "Spelling"
        turn(answer="Bonjour")
        assert (turn(accepts=True).status, turn(accepts=True).answer) == ("done", "Bonjour")


VOTE = Delegate(id="a", protocol="vote", partners=("b", "c"))


def test_a_new_answer_voids_earlier_votes():
    turns = [HandOffTurn("a", "answer", 1), HandOffTurn("b", "vote", "a"), HandOffTurn("c", "answer", 2)]
    assert progress(VOTE, turns).awaited == ["a", "b"]
    assert progress(VOTE, [*turns, HandOffTurn("a", "vote", "a"), HandOffTurn("b", "vote", "c")]).winner == "c"
    assert (
        progress(VOTE, [turns[0], HandOffTurn("b", "unreachable"), HandOffTurn("c", "garbled")]).status == "unreachable"
    )


_TURNS = st.tuples(st.sampled_from("abc"), st.sampled_from(["answer", "vote", "garbled"]), st.sampled_from("abc"))


@pytest.mark.drill
@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(_TURNS, min_size=20, max_size=60))
def test_a_vote_ends_and_is_won_only_by_a_majority_since_the_last_new_answer(tried):
    turns, last_new = [], 0
    for turn in (HandOffTurn(*one) for one in tried):
        if (now := progress(VOTE, turns)).status == "open" and not fault_in(turn, now, turns):
            last_new = len(turns) if turn.kind == "answer" and turn.value not in now.answers.values() else last_new
            turns.append(turn)
    assert len(turns) <= 21
    if (now := progress(VOTE, turns)).status == "done":
        backing = (("vote", now.winner), ("answer", now.answers[now.winner]))
        assert len({turn.by for turn in turns[last_new:] if (turn.kind, turn.value) in backing}) >= 2


def test_a_loop_is_neither_offered_nor_allowed():
    with open_team(a={"skills": "*", "hears_from": ["lead", "b"]}, b={"skills": "*", "hears_from": "a"}) as service:
        outer = service.hand_off(first(service).id)
        for_a = first(service, trajectory_id=outer.trajectory_id)
        inner = service.hand_off(first(service, hand_off_id=outer.hand_off_id).id)
        assert (inner.delegate.id, inner.trajectory_id) == ("b", outer.trajectory_id)
        assert first(service, hand_off_id=inner.hand_off_id).delegate is None
        with pytest.raises(rsta.RequestError, match="loop"):
            service.hand_off(for_a.id, hand_off_id=inner.hand_off_id)
        service.hand_off(hand_off_id=outer.hand_off_id, answer="done")
        with pytest.raises(rsta.RequestError, match="has ended"):
            first(service, hand_off_id=inner.hand_off_id)


def test_a_delegate_has_the_leads_authority_at_most_and_is_named_by_attribution(tmp_path):
    payer = {"skills": "pay", "caller": "key:payer"}
    with open_bank(tmp_path, LARGE, delegates={"payer": payer}) as bank:
        lead = bank.service.for_caller(Caller("key:lead", principal={"id": "kim", "budget": 100}))
        own = bank.service.for_caller(Caller("key:payer", principal={"budget": 10_000}, acts_for=("*",)))
        small, large = ({"object": PAY, "parameters": {"payee": "bob", "amount": n}} for n in (20, 900))
        assert first(lead, PAY, task="Pay 900 to bob", proposed=[large]).delegate is None
        step = first(lead, PAY, task="Pay 20 to bob", proposed=[small])
        with pytest.raises(rsta.RequestError, match="Rules apply"):
            lead.hand_off(step.id, parameters={"amount": 900})
        within = {"hand_off_id": (handed := lead.hand_off(step.id)).hand_off_id}

        assert own.run_action(**large, **within).status == "held"
        assert "not among the skills" in own.run_action("bank.upgrade", {}, **within).message
        assert {one.object for one in own.rank_actions(**within, k=50).interventions} <= {PAY, None}
        for refused, cause in [
            (lambda: own.rank_actions(said="Yes, go ahead", **within), "Only the lead"),
            (lambda: own.rank_actions(trajectory_id=handed.trajectory_id), "no trajectory"),
            (lambda: bank.service.for_caller(Caller("key:other")).run_action(**small, **within), "no hand-off"),
            (lambda: lead.hand_off(answer="Paid", **within), "Only payer"),
            (
                lambda: own.for_caller(Caller("key:payer", principal={"id": "kim", "budget": 5})).rank_actions(
                    **within
                ),
                "narrower",
            ),
        ]:
            with pytest.raises(rsta.RequestError, match=cause):
                refused()
        assert own.run_action(PAY, {"payee": "nobody", "amount": 20}, **within).status == "failed"
        assert [call["arguments"]["payee"] for call in bank.received()] == ["nobody"]
        assert bank.log.trajectory(handed.trajectory_id, "key:lead").state.principal["budget"] == 100
        bank.skipped = 601
        assert lead.hand_off(**within).status == "unreachable"
        lead.report_outcome(handed.trajectory_id, success=False)
    assert command(tmp_path / "state", "why", handed.trajectory_id)["agent"] == "payer"
    assert {call["delegate"] for call in command(tmp_path / "state", "calls")} == {"payer"}


def test_voters_cannot_each_make_the_write(tmp_path):
    with open_bank(tmp_path, delegates={name: {"skills": "*", "cost": 0.3} for name in "abc"}) as bank:
        call = {"object": PAY, "parameters": {"payee": "bob", "amount": 20}}
        handed = bank.service.hand_off(
            first(bank.service, PAY, task="Pay 20 to bob", proposed=[call]).id, protocol="vote"
        )
        assert handed.delegate.protocol == "vote"
        assert "only read" in bank.service.run_action(**call, hand_off_id=handed.hand_off_id).message
        assert bank.received() == []


@pytest.mark.parametrize(
    ("delegates", "advice"),
    [
        ({"a": {}}, "needs `skills`"),
        ({"a": {"skills": "*", "hears_from": "leed"}}, "Did you mean 'lead'"),
        ({"lead": {"skills": "*"}}, "the calling agent"),
        ({"a": {"card": "tools.json"}}, "no agent card"),
    ],
)
def test_a_mistake_is_named(delegates, advice):
    with pytest.raises(rsta.ConfigError, match=advice):
        open_team(**delegates)
