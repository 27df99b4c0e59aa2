import gzip
import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import rsta
from training import fit, rows
from training.conversations import run_moments
from training.corpus import is_tested
from training.omissions import without
from training.requests import request_moments


def definition(name, parameter):
    return {"name": name, "inputSchema": {"properties": {parameter: {"type": "string"}}, "required": [parameter]}}


def recorded(thing, number):
    """The agent asks for the id, and then looks the thing up although told to archive it."""
    id = f"X-{number}{random.Random(number).randrange(100)}"
    call = {"id": "1", "function": {"name": f"get_{thing}", "arguments": json.dumps({f"{thing}_id": id})}}
    return {
        "id": f"{thing}{number}",
        "task_id": f"{thing}{number}",
        "tools": [definition(f"{verb}_{thing}", f"{thing}_id") for verb in ("archive", "get", "copy")],
        "outcome": {"success": True},
        "messages": [
            {"role": "user", "content": f"Archive my {thing}"},
            {"role": "assistant", "content": "Which one?"},
            {"role": "user", "content": f"Archive {thing} {id} of 2024"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "{}"},
        ],
    }


def moments():
    for thing in ("ticket", "parcel", "folder", "invoice"):
        yield from run_moments(thing, [recorded(thing, number) for number in range(40)])


@pytest.mark.drill
def test_a_trained_model_is_served_and_does_what_its_data_did(monkeypatch):
    for module in (rows, fit):
        monkeypatch.setattr(module, "in_parallel", lambda job, count, title: [job(at) for at in range(count)])
    trainer = fit.Trainer(list(moments()), None, lambda moment: moment.source == "invoice")
    trainer.model(with_tested=False).save(Path("own.json.gz"))
    Path("rsta.yaml").write_text("model: own.json.gz")
    unseen = recorded("invoice", 7)
    with rsta.load() as service:
        asked, called = (service.rank_actions(messages=unseen["messages"][:n], tools=unseen["tools"]) for n in (1, 3))
    assert asked.interventions[0].mode == "ask"
    assert (called.interventions[0].object, list(called.interventions[0].parameters)) == ("get_invoice", ["invoice_id"])


def test_services_that_share_a_server_share_a_fold():
    corpus = [replace(one, family="post") if one.source in ("ticket", "parcel") else one for one in moments()]
    folds = {}
    for moment, fold in zip(corpus, fit.folds_of(corpus), strict=True):
        folds.setdefault(moment.source, set()).add(fold)
    assert all(len(own) == 1 for own in folds.values())
    assert folds["ticket"] == folds["parcel"]
    assert folds["folder"] != folds["invoice"]


def test_a_test_set_is_left_out_whole_and_a_known_service_by_task():
    def tested(source):
        return {is_tested(replace(moment, source=source)) for moment in moments()}

    assert (tested("gitea"), tested("airline"), tested("consul")) == ({True}, {True, False}, {False})


def test_no_run_is_its_own_precedent():
    runs = [recorded(thing, 1) for thing in ("ticket", "parcel")]
    for moment in run_moments("post", runs):
        [precedent] = moment.precedents.everyone
        assert {step.object for turn in precedent.turns for step in turn.steps}.isdisjoint(moment.catalog.rows)


@pytest.mark.parametrize(
    ("value", "left"),
    [
        ("New York, NY", "Book two seats on March 3rd, 2025 at 7 pm for $20."),
        ("2025-03-03", "Book two seats in NYC at 7 pm for $20."),
        ("19:00", "Book two seats in NYC on March 3rd, 2025 for $20."),
        (2, "Book seats in NYC on March 3rd, 2025 at 7 pm for $20."),
        ("Oslo", None),
    ],
)
def test_a_value_is_taken_out_however_it_was_spelt(value, left):
    assert without("Book two seats in NYC on March 3rd, 2025 at 7 pm for $20.", [value]) == left


def test_training_stays_away_from_scored_requests():
    def case(text, name):
        return {"messages": [{"role": "user", "content": text}], "tools": [definition(name, "city")], "call": None}

    scored = [case("What is the weather in Oslo?", "weather")]
    cases = [case("what is the weather in Rome", "weather"), case("Will it rain?", "weather"), case("A taxi", "ride")]
    with gzip.open("requests.jsonl.gz", "wt") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in cases)
    corpus = list(request_moments(Path("requests.jsonl.gz"), scored))
    assert [moment.events[0].text for moment in corpus] == ["Will it rain?", "A taxi"]
