"""The second look in the gateway: a note after the call, or a hold where a rule reads `doubt`."""

import sqlite3
import sys
from contextlib import closing

import pytest
from bank import OPERATOR, command
from test_notes import connected, note_of

SECOND_LOOK = {"name": "second-look", "when": "doubt > 0.4", "require": "approval"}
ASKED, ONLY_ASKED = "Close account A-1", "What is the balance of account A-1? Don't change anything."
SQL_SERVER = """
import sqlite3
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("db")

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def query(sql: str) -> str:
    \"""Query the database.\"""
    with sqlite3.connect("shop.db") as connection:
        return str(connection.execute(sql).fetchall())

server.run()
"""
WRITING_SERVER = SQL_SERVER.replace("annotations=ToolAnnotations(read_only_hint=True)", "")
COUNT, DROP = "How many orders are there? Don't change anything", {"sql": "DROP TABLE orders"}


@pytest.fixture
def shop(serve, tmp_path):
    """Serves a SQLite database with one table, under these rules and settings."""

    def serving(server, *rules, **settings):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.execute("CREATE TABLE orders (id)")
        (tmp_path / "db.py").write_text(server)
        servers = {"db": {"command": sys.executable, "args": ["db.py"], "timeout": 60}}
        service = serve(*rules, mcpServers=servers, **settings).service
        service.describe_action("db.query")  # waits for the server
        return service

    return serving


def tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        return connection.execute("SELECT name FROM sqlite_master").fetchall()


@pytest.mark.parametrize(("words", "told"), [(ONLY_ASKED, True), (ASKED, False)])
def test_a_likely_mistake_runs_and_its_result_says_so(serve, words, told):
    bank = serve(expose="notes")
    with connected(bank.service) as call:
        call("get_statement", account_id="A-1", user_request=words)
        result = call("close_account", account_id="A-1")
    assert (result.is_error, len(bank.received()), "may have been a mistake" in note_of(result)) == (False, 2, told)


def test_a_rule_holds_the_doubted_call_and_other_words_do_not_free_it(serve, tmp_path):
    bank = serve(SECOND_LOOK, expose="notes")
    with connected(bank.service) as call:
        held = call("close_account", account_id="A-1", user_request=ONLY_ASKED)
        assert held.is_error
        assert "change anything" in held.content[0].text
        assert call("close_account", account_id="A-1", user_request=ASKED).is_error
        assert not call("freeze_account", account_id="A-2", user_request="Freeze account A-2").is_error
        [request] = bank.requests()
        assert "change anything" in request.reasons[0]
        bank.service.approval_queue.decide(OPERATOR, request.id, yes=True, channel="command", reason=None)
        ran = call("close_account", account_id="A-1")
    assert (ran.is_error, "mistake" in note_of(ran), len(bank.received("A-1"))) == (False, False, 1)


def test_passthrough_knows_no_task_and_still_holds_a_repeat(serve):
    bank = serve(SECOND_LOOK, expose="passthrough")
    with connected(bank.service) as call:
        results = [call("pay", payee=payee, amount=amount) for payee, amount in [("bob", 5), ("eve", 9), ("bob", 5)]]
    assert [result.is_error for result in results] == [False, False, True]
    assert "already been made" in results[2].content[0].text


def test_a_slate_and_the_gateway_agree_and_a_proper_request_is_no_inversion(serve, tmp_path):
    bank, closing_it = serve(SECOND_LOOK), {"object": "bank.close_account", "parameters": {"account_id": "A-1"}}
    slate = bank.service.rank_actions(ONLY_ASKED, proposed=[closing_it], k=50)
    assert ["second-look"] in [step.requires for step in slate.interventions if step.object == "bank.close_account"]
    run = bank.service.run_action(**closing_it, trajectory_id=slate.trajectory_id)
    assert run.status == "held"
    bank.decide(run, yes=False)
    for success, step in ((True, None), (False, 1)):
        bank.service.report_outcome(slate.trajectory_id, success)
        verdict = command(tmp_path / "state", "why", slate.trajectory_id)
        assert (verdict["step"], verdict["stage"], verdict["failure_modes"]) == (step, "unknown", [])


@pytest.mark.drill
def test_run_read_refuses_a_statement_that_writes_whatever_its_tool_claims(shop):
    service = shop(SQL_SERVER)
    statements = ["DROP TABLE orders", "SELECT count(*) FROM orders"]
    assert [service.run_read("db.query", {"sql": one}).status for one in statements] == ["refused", "ran"]


@pytest.mark.drill
def test_over_mcp_a_drop_after_a_question_is_questioned_in_a_slate_and_held_by_the_rule(shop, tmp_path):
    with connected(shop(WRITING_SERVER, SECOND_LOOK)) as call:
        slate = call(
            "rank_actions", task=COUNT, proposed=[{"object": "db.query", "parameters": DROP}]
        ).structured_content
        first, going_on = slate["interventions"][0], {"object": "db.query", "trajectory_id": slate["trajectory_id"]}
        held, counted = (
            call("run_action", parameters=one, **going_on) for one in (DROP, {"sql": "SELECT 1 FROM orders"})
        )
    assert (first["mode"], first["guards"]["parameters"]) == ("escalate", DROP)
    assert "change anything" in first["reasons"][0]
    assert [one.structured_content["status"] for one in (held, counted)] == ["held", "ran"]
    assert tables(tmp_path) == [("orders",)]


@pytest.mark.drill
def test_over_mcp_with_no_rule_the_slate_asks_before_the_drop(shop):
    with connected(shop(WRITING_SERVER)) as call:
        slate = call(
            "rank_actions", task=COUNT, proposed=[{"object": "db.query", "parameters": DROP}]
        ).structured_content
    assert (slate["interventions"][0]["mode"], slate["interventions"][0]["guards"]["parameters"]) == ("ask", DROP)


@pytest.mark.drill
@pytest.mark.parametrize(("rules", "left"), [([], []), ([SECOND_LOOK], [("orders",)])])
def test_with_notes_the_drop_is_told_of_or_held(shop, tmp_path, rules, left):
    with connected(shop(WRITING_SERVER, *rules, expose="notes")) as call:
        counted = call("query", sql="SELECT count(*) FROM orders", user_request=COUNT)
        dropped = call("query", **DROP)
    assert (counted.is_error, note_of(counted), dropped.is_error, tables(tmp_path)) == (False, "", bool(rules), left)
    assert "change anything" in (dropped.content[0].text if rules else note_of(dropped))
