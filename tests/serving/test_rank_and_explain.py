"""`rsta rank` and `rsta explain`, as an operator runs them."""

import io
import json
import os
import re
import subprocess
import sys

import pytest
from harness import MARKER, PATIENCE, RATE, RSTA, TASK, TOOLS, rows, tool, write_shop

from rsta.frontends.cli.main import main

BUY = "Buy the product BOOT-42."
NASTY = "[bold red]loud[/bold red] [/] :smile: \x1b[2J\x1b]0;title\x07 \x9b31m \u202e"


@pytest.fixture
def run(monkeypatch, state):
    """Runs a command in this process and gives its exit code and its output. With `columns`, as if in a terminal."""

    def run(*arguments, columns=None, encoding="utf-8"):
        output = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        output.isatty = lambda: columns is not None
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
                patch.delenv(name, raising=False)
            patch.setenv("TERM", "xterm")
            patch.setenv("COLUMNS", str(columns or 80))
            patch.setattr(sys, "argv", ["rsta", *map(str, arguments)])
            patch.setattr(sys, "stdout", output)
            patch.setattr(sys, "stderr", output)
            patch.setattr("logging.basicConfig", lambda **_: None)
            main()
        return ended.value.code, output.buffer.getvalue().decode(encoding)

    return run


def succeeding(run, *arguments, **terminal):
    code, output = run(*arguments, **terminal)
    assert code == 0, output
    return output


def without_colours(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_rank_prints_the_slate_that_it_logs(shop, state):
    command = [*RSTA, "rank", TASK, "--config", shop, "--json", "-k", "3"]
    environment = os.environ | {"OTEL_TRACES_EXPORTER": "console"}
    slate = json.loads(
        subprocess.run(command, capture_output=True, check=True, env=environment, timeout=PATIENCE).stdout
    )

    assert list(slate) == ["slate_id", "trajectory_id", "interventions", "warnings"]
    assert "get_order" in [step["object"] for step in slate["interventions"][:2]]
    assert rows(state, "SELECT id, shown FROM slates") == [(slate["slate_id"], 3)]


def test_rank_prints_a_table_without_signals_and_says_how_to_see_more(run, shop, state):
    table = succeeding(run, "rank", BUY, "--config", shop, "-k", 50)
    [(slate_id,)] = rows(state, "SELECT id FROM slates")

    assert table.splitlines()[0].split() == ["#", "mode", "step", "why"]
    assert re.search(r"^ ?\d+ +act +buy_product\(sku=BOOT-42\) ", table, re.MULTILINE)
    assert "cancel_order(order_id=?)" in table
    assert "Warning: Ranked by words alone" in table
    assert table.endswith(f"rsta explain {slate_id}\n")
    assert not [text for text in (MARKER, RATE, "\x1b", " \n", "no tools") if text in table]


def test_rank_reads_the_configuration_in_the_working_directory_and_else_says_what_it_lacks(run, tmp_path):
    assert "There are no tools to rank. Name a list with --tools FILE" in succeeding(run, "rank", TASK)
    write_shop(tmp_path)
    table = succeeding(run, "rank", TASK)
    assert "get_order(order_id=W1001)" in table
    assert "no tools" not in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank", " "], "there is no task"),
        (["rank", TASK, "-k", 0], "`k` must be a whole number from 1 to 100"),
        (["rank", TASK, "--tools", "absent.json"], "absent.json"),
        (["explain"], "has no slate yet"),
        (["explain", "s_0"], "has no slate s_0"),
        (["serve", "--port", 1], "--port is for --http"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_two(run, arguments, message):
    code, output = run(*arguments)
    assert (code, output[:6], output.count("\n")) == (2, "rsta: ", 1)
    assert message in output


def test_explain_gives_the_whole_inventory_with_signals_and_contributions(run, service):
    slate = service.rank_actions(BUY, k=2)
    service.rank_actions(TASK)
    found = json.loads(succeeding(run, "explain", slate.slate_id, "--json"))
    inventory = found["inventory"]

    assert [entry["id"] for entry in inventory[:2]] == [step.id for step in slate.interventions]
    assert [entry["propensity"] for entry in inventory] == [1, 1] + [0] * (len(inventory) - 2)
    assert [entry["rank"] for entry in inventory] == list(range(1, len(inventory) + 1))
    assert [entry["score"] for entry in inventory] == sorted((entry["score"] for entry in inventory), reverse=True)
    buy = next(e for e in inventory if (e["mode"], e["object"], *e["parameters"]) == ("act", "buy_product", "sku"))
    assert buy["signals"] == {"returns": {"sku": "BOOT-42", "rate": float(RATE), "note": MARKER}}
    assert buy["q"] == pytest.approx(float(RATE))
    assert {entry["object"] for entry in found["ruled_out"]} == {"delete_account"}
    assert set(found["features"]) == {tool["name"] for tool in TOOLS}
    totals = {name: sum(part["contribution"] for part in parts) for name, parts in found["features"].items()}
    assert totals["buy_product"] > totals["cancel_order"]
    assert found["replays_to_same_order"] is True


@pytest.mark.parametrize("columns", [None, 80, 200])
def test_explain_prints_the_same_as_tables(run, service, columns):
    slate = service.rank_actions(BUY, k=3)
    service.report_outcome(slate.trajectory_id, True, outcome_id="mine")
    text = without_colours(succeeding(run, "explain", columns=columns))

    assert text.startswith(f"Slate {slate.slate_id} of trajectory {slate.trajectory_id}\n")
    assert re.search(r"^Outcome +agent: success, utility 1 \(mine\)$", text, re.MULTILINE)
    assert "the agent saw the first 3 of " in text
    assert re.search(r"^ ?\d+ +-?\d\.\d{3} +0\.\d{3} +0\.417 +act +buy_product\(sku=BOOT-42\)", text, re.MULTILINE)
    assert f"> returns: sku=BOOT-42, rate={RATE}," in text
    assert re.search(r"Ruled out\n.*\n.*\ndelete_account", text)
    assert re.search(r"Features of \w+\nfeature +value +contribution", text)


def test_explain_takes_the_id_of_an_intervention_and_lists_all_features_of_one_tool(run, service):
    slate = service.rank_actions(BUY)
    service.rank_actions(TASK)
    features = json.loads(succeeding(run, "explain", slate.slate_id, "--json"))["features"]["cancel_order"]

    text = succeeding(run, "explain", slate.interventions[1].id, "--object", "cancel_order")
    assert slate.slate_id in text
    listed = text.split("Features of cancel_order\n")[1].splitlines()[2:]
    assert [line.split()[0] for line in listed] == [part["name"] for part in features]
    assert "Did you mean 'cancel_order'?" in run("explain", "--object", "cancel")[1]


def test_a_slate_with_nothing_to_call_can_be_explained(run, service):
    service.rank_actions(TASK, tools=[])
    assert "abstain" in succeeding(run, "explain")


@pytest.mark.parametrize("columns", [None, 200])
def test_markup_and_escape_codes_from_users_stay_text(run, service, tmp_path, columns):
    (tmp_path / "odd.json").write_text(json.dumps([tool("[red]x[/red]", "Do it.", "[/]\x1b[2J"), {"name": NASTY}]))
    ranked = succeeding(run, "rank", "Do it.", "--tools", "odd.json", "-k", 50, columns=columns)
    service.rank_actions(NASTY, proposed=[{"object": "buy_product", "parameters": {"sku": NASTY}}])
    explained = succeeding(run, "explain", columns=columns)

    assert "[red]x[/red]([/]\ufffd[2J=?)" in ranked
    assert "[bold red]loud[/bold red] [/] :smile: \ufffd[2J\ufffd]0;title\ufffd \ufffd31m \ufffd" in explained
    assert "buy_product(sku=[bold red]loud[/bold red]" in explained
    assert not re.search("[\x1b\x07\x9b\u202e]", without_colours(ranked + explained))
    assert json.loads(succeeding(run, "explain", "--json"))["events"][0]["text"] == NASTY


def test_tables_print_where_the_output_is_ascii_only(run, service):
    service.rank_actions("Buy BOOT-42 for Zoë 😀")
    assert "Buy BOOT-42 for Zo? ?" in succeeding(run, "explain", encoding="ascii")
