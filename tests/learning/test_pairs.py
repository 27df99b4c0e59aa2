"""rsta pairs"""

import json
from pathlib import Path

import pytest
from bank import command
from logged_pairs import CARD, NOTE, RATE, SETTINGS, TOOLS, write_log
from worlds import import_runs, twin_runs, write_service

from rsta.core.errors import ConfigError, RequestError


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("pairs"))
        write_log(folder / "state")
    return folder / "state"


def exported(state):
    report = command(state, "pairs", "pairs.jsonl")
    rows = list(map(json.loads, Path("pairs.jsonl").read_text().splitlines()))
    assert report["pairs"] == len(rows)
    return rows


def step_of(messages):
    [message] = messages
    call = message.get("tool_calls", [{}])[0].get("function")
    return (call["name"], *call["arguments"].values()) if call else message["content"]


def test_each_kind_of_evidence_gives_its_pair_and_bad_luck_gives_none(state):
    rows = exported(state)
    assert {(row["evidence"]["basis"], step_of(row["chosen"]), step_of(row["rejected"])) for row in rows} == {
        ("label", ("book_courier", "Perth"), ("send_parcel", "Perth")),
        ("rule", "I need approval before I call refund.", ("refund", CARD, 900)),
        ("check", ("check_fit", "SKU-1"), ("place_order", "SKU-1")),
        ("check", "I will not go ahead. The check did not pass.", ("place_order", "SKU-2")),
        ("retry", ("send_parcel", "Lima"), ("send_parcel", "Lmia")),
        ("outcomes", ("book_courier", "Oslo"), ("send_parcel", "Oslo")),
    }
    [by_outcomes] = [row for row in rows if row["evidence"]["basis"] == "outcomes"]
    assert by_outcomes["prompt"] == [{"role": "user", "content": "Send a parcel to Oslo."}]
    assert by_outcomes["evidence"]["chosen"] == {"runs": 2, "successes": 2}


def test_no_signal_is_exported_and_what_is_redacted_now_is_masked_in_older_runs(state):
    write_service(TOOLS, **SETTINGS, redact={"fields": ["card_number", "name"], "key": "0123456789abcdef"})
    Path("returns.csv").write_text("sku,rate\n")
    rows, text = exported(state), Path("pairs.jsonl").read_text()
    assert [secret for secret in (CARD, RATE, NOTE) if secret in text] == []
    [refund] = [row for row in rows if row["evidence"]["basis"] == "rule"]
    name, mask, _ = step_of(refund["rejected"])
    assert (name, refund["prompt"][0]["content"]) == ("refund", f"Refund 900 to {mask}.")
    assert {"type": "string"} in [
        one["function"]["parameters"]["properties"].get("card_number") for one in json.loads(refund["tools"])
    ]


def test_no_file_is_overwritten_or_left_empty(state, tmp_path):
    Path("mine.jsonl").write_text("mine")
    with pytest.raises(RequestError, match="exists already"):
        command(state, "pairs", "mine.jsonl")
    with pytest.raises(ConfigError, match="cannot be written"):
        command(state, "pairs", "nowhere/pairs.jsonl")
    import_runs(tmp_path / "other", twin_runs(1))
    assert command(tmp_path / "other", "pairs", "none.jsonl") == {"file": None, "pairs": 0, "bases": {}}
    assert (Path("mine.jsonl").read_text(), Path("none.jsonl").exists()) == ("mine", False)
