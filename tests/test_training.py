import gzip
import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import rsta
from rsta.candidates.retrieval import Retrieval
from rsta.core.state import State
from training import rows
from training.conversations import run_moments
from training.corpus import apart_from, kept
from training.fit import fit
from training.moments import FOLDS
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
    for source, thing in (("airline", "ticket"), ("retail", "parcel"), ("bfcl", "folder")):
        with gzip.open(f"{source}.jsonl.gz", "wt") as file:
            file.writelines(json.dumps(recorded(thing, number)) + "\n" for number in range(40))
        yield from (replace(moment, with_encoder=True) for moment in run_moments(Path(f"{source}.jsonl.gz")))


def test_a_trained_model_is_served_and_does_what_its_data_did(monkeypatch):
    monkeypatch.setattr(rows, "_in_parallel", lambda job, count, title: [job(at) for at in range(count)])
    corpus = list(moments())
    retrieved = [Retrieval(moment.catalog, State(moment.events), None, 1, ()).finish() for moment in corpus]
    fit(corpus, retrieved, rows.value_rows(corpus)).save(Path("own.json.gz"))
    Path("rsta.yaml").write_text("model: own.json.gz")
    unseen = recorded("invoice", 7)
    with rsta.load() as service:
        asked, called = (service.rank_actions(messages=unseen["messages"][:n], tools=unseen["tools"]) for n in (1, 3))
    assert asked.interventions[0].mode == "ask"
    assert (called.interventions[0].object, list(called.interventions[0].parameters)) == ("get_invoice", ["invoice_id"])


def test_holding_out_leaves_no_moment_of_that_task_or_service():
    corpus = list(moments())
    trained_on = [{m.task for m in corpus if kept(m, None, fold)} for fold in range(FOLDS)]
    assert all(sum(moment.task in tasks for tasks in trained_on) == FOLDS - 1 for moment in corpus)
    borrowed = replace(corpus[0], source="requests", borrows="retail")
    assert {m.source for m in [*corpus, borrowed] if kept(m, "retail", None)} == {"airline", "bfcl"}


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


def test_training_stays_away_from_scored_requests_and_on_demand_from_their_tools():
    def case(text, name):
        return {"messages": [{"role": "user", "content": text}], "tools": [definition(name, "city")], "call": None}

    scored = [case("What is the weather in Oslo?", "weather")]
    cases = [case("what is the weather in Rome", "weather"), case("Will it rain?", "weather"), case("A taxi", "ride")]
    with gzip.open("requests.jsonl.gz", "wt") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in cases)
    corpus = list(request_moments(Path("requests.jsonl.gz"), scored))
    assert [moment.events[0].text for moment in corpus] == ["Will it rain?", "A taxi"]
    assert apart_from(scored, corpus) == [False, True]
