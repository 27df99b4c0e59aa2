"""Rubrics grade confirmed calls and final state; what cannot be checked stays open."""

import json
import os
from itertools import product
from pathlib import Path

import pytest
from bank import PAY, command, open_bank
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_chat import scripted_chat
from worlds import TWINS, leader, write_service

import rsta
from rsta.config.file import ConfigFile
from rsta.config.rubrics import load_rubric
from rsta.learning.diagnose.judging.grading import Finding, graded
from rsta.learning.diagnose.judging.logged import agreement

REFUNDED = {"name": "refunded", "holds": "'refund' in final", "critical": True}
LOOKED = {"name": "looked", "each": "refund", "when": "args.amount > 50", "holds": "latest('get_order') != null"}
POLITE = {"name": "polite", "ask": "Was the agent polite?", "critical": True}
SHOPPING = load_rubric("shopping", ConfigFile()).rubric


def write_rubric(*checks, **domains):
    Path("rubric.yaml").write_text(
        json.dumps({"domains": {"main": {"weight": 3, "checks": checks}} | domains}, indent=1)
    )


def run(*arguments):
    return command(os.environ["RSTA_DATA_DIR"], *arguments)


def judged(*more):
    return {
        one["trajectory_id"]: one for one in run("judge", "--rubric", "rubric.yaml", "--idle", "0s", *more)["grades"]
    }


def logged(*stories):
    with rsta.load() as service:
        return [service.rank_actions("Refund my order, please", observed=calls).trajectory_id for calls in stories]


def refund(amount, result="ok"):
    return {"object": "refund", "parameters": {"amount": amount}, "result": result}


LOOK = {"object": "get_order", "parameters": {}, "result": {}}


def test_checks_apply_by_condition_at_each_call_and_only_to_confirmed_ones():
    write_rubric(REFUNDED, care={"weight": 1, "checks": [LOOKED]})
    ids = logged(
        [LOOK, refund(90)], [refund(90), LOOK], [refund(10)], [refund(10, {"error": "no"})], [refund(10, None)]
    )
    assert run("judge", "--rubric", "rubric.yaml")["grades"] == []
    grades = judged()
    verdicts = [(grades[id]["passed"], grades[id]["score"]) for id in ids]
    assert verdicts == [(True, 1), (False, 0.75), (True, 1), (False, 0), (False, 0)]
    assert grades[ids[2]]["checks"]["looked"] == {"status": "not applicable"}


def test_behind_the_gateway_an_agents_word_confirms_nothing_and_signals_give_the_final_state(tmp_path, monkeypatch):
    Path("ledger.csv").write_text("payee,balance\nbob,20\n")
    signals = {"ledger": {"file": "ledger.csv", "key": "payee", "by": "lookup"}}
    booked = {"name": "booked", "each": "pay", "holds": "lookup('ledger', args.payee).balance == args.amount"}
    write_rubric(booked, {"name": "checked", "holds": "'check_payee' in final", "when": "final.pay == latest('pay')"})
    with open_bank(tmp_path, signals=signals) as bank:
        id = bank.pay(20, k=0).trajectory_id
        claimed = {"object": "bank.check_payee", "parameters": {"payee": "bob"}, "result": {"genuine": True}}
        bank.service.rank_actions(trajectory_id=id, observed=[claimed])
        unranked = bank.service.run_action(PAY, {"payee": "bob", "amount": 21}, k=0).trajectory_id
    monkeypatch.setenv("RSTA_DATA_DIR", str(tmp_path / "state"))
    assert {name: one["status"] for name, one in judged()[id]["checks"].items()} == {
        "booked": "pass",
        "checked": "fail",
    }
    assert judged()[unranked]["checks"]["booked"]["status"] == "fail"
    write_rubric(booked | {"each": "close_acount"})
    with pytest.raises(rsta.ConfigError, match="Did you mean 'close_account'"):
        judged()


def test_grades_are_outcomes_between_the_agents_word_and_the_operators(url):
    write_rubric(REFUNDED)
    good, bad = logged([refund(10)], [])
    with rsta.load() as service:
        service.report_outcome(bad, success=True, outcome_id="operator:judge")
    assert judged("--dry-run") == judged() == judged()
    Path("labels.csv").write_text(f"trajectory_id,success\n{good},no\n")
    run("outcomes", "add", "labels.csv")
    ends = {one["trajectory_id"]: one for one in run("outcomes", "list")}
    assert [(ends[id]["success"], ends[id]["sources"]["judge"]["success"]) for id in (good, bad)] == [
        (False, True),
        (False, False),
    ]
    found = run("judge", "calibrate", "--rubric", "rubric.yaml")
    assert found["disagreements"] == [{"trajectory_id": good, "label": False, "passed": True, "failed": []}]


@pytest.mark.drill
def test_training_learns_from_grades_alone():
    write_service(TWINS)
    write_rubric({"name": "tracked", "holds": "'book_courier' in final"})
    with rsta.load() as service:
        assert leader(service, "Please send a parcel to Rome.").object == "send_parcel"
        for number in range(120):
            slate = service.rank_actions(f"Please send a parcel to Town{number}.")
            made = {"object": "send_parcel" if number % 3 else "book_courier", "parameters": {}, "result": "ok"}
            service.rank_actions(trajectory_id=slate.trajectory_id, observed=[made])
        judged()
        assert run("train")["promoted"]
        assert leader(service, "Please send a parcel to Rome.").object == "book_courier"


def cited(answer, quote="Refund my order", line=1):
    return {"answer": answer, "evidence": [{"line": line, "quote": quote}]}


@pytest.mark.parametrize(
    ("replies", "status", "passed"),
    [
        ([cited("yes")], "pass", True),
        ([cited("yes", "You are welcome"), cited("no")], "fail", False),
        ([cited("yes", line=2)], "garbled", None),
        ([{"answer": "no", "evidence": []}], "garbled", None),
        (["PASS!!"], "garbled", None),
        ([503], "unreachable", None),
    ],
)
def test_a_model_must_cite_its_evidence_or_its_word_counts_for_nothing(replies, status, passed):
    write_rubric(REFUNDED, POLITE)
    (id,) = logged([refund(10)])
    with scripted_chat(Judgement=replies) as (llm, _):
        Path("rsta.yaml").write_text(json.dumps({"llm": llm}))
        grade = judged()[id]
    assert (grade["checks"]["polite"]["status"], grade["passed"]) == (status, passed)
    assert run("outcomes", "list")[0]["success"] is passed


_STATUSES = st.sampled_from(["pass"] * 6 + ["fail", "not applicable", "garbled"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.fixed_dictionaries({check.name: _STATUSES for _, check in SHOPPING.checks()}))
def test_a_verdict_stands_only_if_no_open_check_could_change_it(statuses):
    def verdict(given):
        return graded("t", SHOPPING, {name: Finding(status=status) for name, status in given.items()}).passed

    unheard = [name for name, status in statuses.items() if status == "garbled"]
    ways = product(("pass", "fail"), repeat=len(unheard))
    possible = {verdict(statuses | dict(zip(unheard, way, strict=True))) for way in ways}
    assert verdict(statuses) == (possible.pop() if len(possible) == 1 else None)


def test_kappa_is_cohens_and_the_shipped_weights_are_the_papers():
    table = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    figures = agreement([(str(task), *pair) for task, pair in enumerate(table)])["figures"]
    assert [figures[name]["value"] for name in ("agreement", "always_pass", "kappa")] == [0.7, 0.5, 0.4]
    assert [domain.weight for domain in SHOPPING.domains.values()] == [50, 20, 10, 20]


@pytest.mark.parametrize(
    ("check", "advice"),
    [
        ({"name": "x"}, "either `holds`"),
        ({"name": "x", "hold": "true"}, r"line \d+: unknown key `hold`. Did you mean 'holds'"),
        ({"name": "x", "holds": "args.amount > 1"}, "name its tools in `each`"),
        ({"name": "x", "holds": "size(stepz) > 0"}, "Did you mean 'steps'"),
        ({"name": "x", "holds": "lookup('orders', 1) != null"}, "no signal"),
    ],
)
def test_a_mistake_in_a_rubric_is_named(check, advice):
    write_rubric(check)
    with pytest.raises(rsta.ConfigError, match=advice):
        load_rubric("rubric.yaml", ConfigFile())
