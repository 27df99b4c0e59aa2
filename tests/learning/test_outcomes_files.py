"""`rsta outcomes add`: files as people save them, joined by what they know."""

import json
from pathlib import Path

import openpyxl
import pytest
from bank import command, open_bank
from harness import tool
from typer.testing import CliRunner

import rsta
from rsta.frontends.cli.main import app

# Its name reads like a write, so only the logged catalog can tell.
READ = "refund_update"
TOOLS = [tool("refund", "Refund an order."), tool("notify", "Send a mail."), tool(READ, "News of a refund.", read=True)]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def did(state):
    """Logs a trajectory with one call, and gives its id."""
    with rsta.load(data_dir=state) as service:

        def log(object, result, is_error=False, **parameters):
            call = {"object": object, "parameters": parameters, "result": result, "is_error": is_error}
            return service.rank_actions("Refund my order", tools=TOOLS, observed=[call]).trajectory_id

        yield log


def add(state, text, *options):
    Path("file.csv").write_bytes(text.encode())
    return command(state, "outcomes", "add", "file.csv", *options)


def terms(state):
    return {entry["trajectory_id"]: entry["terms"] for entry in command(state, "outcomes", "list")}


def joined(summary):
    return [one["trajectory_id"] or one["status"] for one in summary["results"]]


def test_a_spreadsheet_export_is_read_its_bad_rows_are_named_and_adding_it_again_changes_nothing(did, state):
    first, second, third = (did("refund", {"refundId": id}) for id in ("007", "R-2", 3))
    text = (
        "\ufeffReturns in March\r\n\r\nRefund ID;SUCCESS;Cost;Amount\r\n"
        "7;no;1,5;1.234\r\nr-2;TRUE;;12\r\n003;0;0,25;oops\r\nR-9;no;1;5\r\nR-2;perhaps;1;5\r\n;no;1;5\r\n7;no;2;5\r\n"
    )
    assert add(state, text, "--by", "refund_id", "--dry-run")["added"] == 3
    assert terms(state) == {}

    summary = add(state, text, "--by", "refund_id")
    expected = {
        first: {"success": False, "cost": 1.5},
        second: {"success": True},
        third: {"success": False, "cost": 0.25},
    }
    assert (terms(state), summary["ignored_columns"]) == (expected, ["amount"])
    assert "7 was taken for 007" in summary["results"][0]["message"]

    did("refund", {"refundId": "R-2"})
    arguments = ["outcomes", "add", "file.csv", "--by", "refund_id"]
    again = CliRunner().invoke(app, arguments, env={"RSTA_DATA_DIR": str(state)}).stdout
    assert "0 added, 3 already in the log, 1 unmatched, 3 bad." in again
    named = ("line 7, unmatched", "line 8, bad: `success` is 'perhaps'", "line 9, bad", "another `cost` than line 4")
    assert all(words in again for words in named)
    assert terms(state) == expected


def test_a_value_goes_to_the_trajectory_that_wrote_with_it_or_is_named_ambiguous(did, state):
    maker = did("refund", {"refund_id": "R-1"})
    did(READ, "pending", refund_id="R-1")
    did("refund", "no", True, refund_id="R-1")
    did("refund", {"refund_id": "R-1"}, dry_run=True)
    refunder, _ = did("refund", {"refund_id": "R-2"}), did("notify", "sent", refund_id="R-2")
    did(READ, "pending", refund_id="R-3")
    did(READ, "paid", refund_id="R-3")
    reader = did(READ, "paid", refund_id="R-4")
    options = ("--by", "refund_id", "--set", "cost=1")

    summary = add(state, "R-1\nR-2\nR-3\nR-4\n", *options)
    assert joined(summary) == [maker, "ambiguous", "ambiguous", reader]
    assert f"{refunder} (refund)" in summary["results"][1]["message"]
    assert "only read" in summary["results"][3]["message"]
    summary = add(state, "refund_id\nR-1\nR-2\nR-3\n", *options, "--object", "refund")
    assert joined(summary) == [maker, refunder, "unmatched"]
    assert terms(state) == {id: {"cost": 1} for id in (maker, reader, refunder)}


def test_a_field_is_found_at_any_depth_and_in_text(did, state):
    results = [
        {"data": [{"refund": {"id": "A"}}]},
        json.dumps({"body": json.dumps({"refund_id": "B"})}),
        'Refunded:\n```json\n{"refund_id": "C"}\n```',
        {"refund_id": ["D", "d", "E"]},
    ]
    ids = [did("refund", result) for result in results]
    did("refund", {"last_refund_id": "A", "id": "B"})
    summary = add(state, "A\nB\nC\nD\nE\n", "--by", "result.refund_id", "--set", "cost=1")
    assert joined(summary) == ["unmatched", "unmatched", ids[2], ids[3], ids[3]]
    summary = add(state, "A\nB\nC\nD\nE\n", "--by", "refund_id", "--set", "cost=1")
    assert joined(summary) == [*ids, ids[3]]
    assert terms(state)[ids[3]] == {"cost": 2}


def test_a_workbook_joins_calls_that_the_gateway_made(tmp_path, state):
    with open_bank(tmp_path) as bank:
        paid = bank.pay(5, "kim", k=0)
        bank.service.run_read("bank.check_payee", {"payee": "kim"}, k=0)
    book = openpyxl.Workbook()
    for row in (
        ["Receipt no.", "Name", "Fee", "Risk"],
        [str(json.loads(paid.result)["receipt"]), "kim", 1.234, "high"],
    ):
        book.active.append(row)
    book.save("fees.xlsx")
    common = ("outcomes", "add", "fees.xlsx", "--column", "risk=")

    command(state, *common, "--by", "receipt", "--column", "receipt=Receipt no.", "--column", "cost=Fee")
    command(state, *common, "--by", "payee", "--column", "payee=Name", "--set", "success=no")
    assert terms(state)[paid.trajectory_id] == {"success": False, "cost": 1.234}


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("refund_id,success\nR-1,no\n", [], "Its columns are: refund_id, success.* --by"),
        ("refund_id\nR-1\n", ["--by", "refund_id"], "--set success=false"),
        ("refund_id;cost\nR-1;1,234\n", ["--by", "refund_id"], "line 2: .* two ways. Set --decimal"),
        ("R-1\n", ["--by", "refund_id", "--set", "sucess=no"], "Did you mean 'success'"),
        ("R-1\n", ["--by", "refund_id", "--set", "match=7"], "--set: `match` must be from 0 to 1"),
    ],
)
def test_a_file_that_cannot_be_used_is_told_what_to_change(state, text, options, advice):
    with pytest.raises(rsta.RstaError, match=advice):
        add(state, text, *options)
