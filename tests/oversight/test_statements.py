"""SQL is judged by its statement, and a resource is protected whichever tool names it."""

import pytest
from ruled_shop import TEXT, call, first, shop, tool

from rsta.oversight.resources import changes
from rsta.sources.tools.statements import LONGEST, effect_of, statements_of
from rsta.sources.tools.tool_lists import read_tools

SQL, READS_SQL, SEARCH, WRITE, MOVE, DELETE, READ, SHELL = read_tools(
    [
        tool("run_sql", "write", query=TEXT),
        tool("query_database", "read", query=TEXT),
        tool("search_notes", "read", query=TEXT),
        tool("write_file", "write", path=TEXT, content=TEXT),
        tool("move_file", "write", source=TEXT, destination=TEXT),
        tool("delete_path", "destructive", path=TEXT),
        tool("read_file", "read", path=TEXT),
        tool("run_shell", "write", command=TEXT),
    ]
)[0]


@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("SELECT 'drop table orders' FROM t -- delete", "read"),
        ("PRAGMA table_info(orders)", "read"),
        ("EXPLAIN DELETE FROM orders", "read"),
        ("INSERT INTO orders VALUES (1)", "write"),
        ("UPDATE `orders` SET paid = 1 WHERE id IN (1, 2)", "write"),
        ("SELECT * INTO copy FROM orders", "write"),
        ("EXPLAIN ANALYZE DELETE FROM orders", "write"),
        ("SHOW TABLES; DROP TABLE orders", "destructive"),
        ("UPDATE orders SET paid = 1 WHERE 1 = 1", "destructive"),
        ("WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone", "destructive"),
        ("ALTER TABLE orders DROP COLUMN paid", "destructive"),
        ("CREATE OR REPLACE TABLE orders AS SELECT 1", "destructive"),
        pytest.param(f"SELECT {'(' * 2_000}1{')' * 2_000}", "write", id="deep"),
        pytest.param(f"SELECT '{'x' * LONGEST}'", "write", id="long"),
    ],
)
def test_a_statement_has_its_own_effect_and_what_cannot_be_parsed_counts_as_a_write(statement, effect):
    assert statements_of(SQL, {"query": statement}).effect == effect


def test_a_statement_raises_a_calls_effect_and_never_lowers_it():
    assert effect_of(SQL, {"query": "SELECT 1"}) == "write"
    assert effect_of(READS_SQL, {"query": "DELETE FROM orders"}) == "destructive"
    assert effect_of(READS_SQL, {"query": "delete old files"}) == "read"
    assert effect_of(SEARCH, {"query": "DELETE FROM orders"}) == "read"


@pytest.mark.parametrize(
    ("resource", "through", "arguments", "changed"),
    [
        ("orders", SQL, {"query": 'delete from main."Orders" where id = 1'}, True),
        ("sales.orders", SQL, {"query": "TRUNCATE orders"}, True),
        ("orders", SQL, {"query": "DROP SCHEMA sales CASCADE"}, True),
        ("orders", SQL, {"query": "REPLACE INTO main.orders VALUES (1)"}, True),
        ("orders", SQL, {"query": "INSERT INTO archive SELECT * FROM orders"}, False),
        ("orders", SQL, {"query": "SELECT * FROM orders"}, False),
        ("/srv/app/.env", WRITE, {"path": "/srv/app/x/../.ENV", "content": ""}, True),
        ("/srv/app/.env", MOVE, {"source": "a.txt", "destination": "./app/.env"}, True),
        ("/srv/app/.env", DELETE, {"path": "/srv"}, True),
        ("/srv/app/.env", DELETE, {"path": "."}, True),
        ("/srv/app/.env", WRITE, {"path": "/srv/other/.env", "content": "see .env"}, False),
        ("/srv/app/.env", READ, {"path": "/srv/app/.env"}, False),
        ("ledger", WRITE, {"path": "C:\\books\\ledger\\2030.csv", "content": ""}, True),
        ("*.key", SHELL, {"command": "cd certs && rm -f 'site.key'"}, True),
        ("site.key", SHELL, {"command": "rm *.key"}, True),
    ],
)
def test_a_resource_is_changed_by_any_write_that_names_it_or_what_holds_it(resource, through, arguments, changed):
    assert changes(through, arguments, resource) == changed


def test_one_rule_protects_a_record_across_tools():
    with shop("rules: [{name: keep, when: \"changes('B2')\", require: approval}]") as service:
        calls = [call("shop.order", sku="B2"), call("shop.reserve", product="b2", quantity=1)]
        assert [first(service, one).requires for one in calls] == [["keep"]] * 2
        assert first(service, call("shop.check_fit", sku="B2")).mode == "act"


def test_a_configuration_that_already_defines_the_new_names_keeps_its_meaning():
    let = "let: {doubt: \"args.sku == 'A1'\", changes(x): \"x == 'B2'\"}\n"
    with shop(let + "rules: [{name: own, when: doubt || changes(args.sku), require: approval}]") as service:
        held = [first(service, call("shop.check_fit", sku=sku)).requires for sku in ("A1", "B2", "C3")]
        assert held == [["own"], ["own"], []]
