import sqlite3
from contextlib import closing

import pytest
from declared_signal import DOWN, STALE, Stock, beside_config

from rsta.core.errors import ConfigError
from rsta.sources.tables.sql import ReadOnlyDatabase, UnreachableError

WHOLE = 'select sku, units as "left" from stock'
BY_KEY = 'select units as "left" from stock where sku = :key'
both_ways = pytest.mark.parametrize("query", [WHOLE, BY_KEY])


def run(script):
    with closing(sqlite3.connect(beside_config("shop.db"))) as database:
        database.executescript(script)


@pytest.fixture(autouse=True)
def _database(_isolated_test):
    run("create table stock (sku text, units integer); insert into stock values ('A1', 1), ('B2', 2)")


def stock(query, **settings):
    return Stock(**{"sql": query, "url": "sqlite:///shop.db", "default": {"left": 99}} | settings)


@both_ways
def test_a_query_gives_rows_and_a_key_stays_a_value(query):
    with stock(query) as found:
        assert (found.left("A1", "B2", "Z9", "x' or '1'='1"), found.warnings) == ([1, 2, 99, 99], [])
        assert (found.report["kind"], found.report["rows"]) == ("sql", 2 if query == WHOLE else None)


@both_ways
def test_a_change_shows_once_the_cache_has_passed(query):
    with stock(query, cache="1m") as found:
        found.slate("A1")
        run("update stock set units = 5")
        found.now = 60
        assert found.left("A1") == [1]
        found.now = 61
        assert found.left("A1") == [5]


@both_ways
def test_a_lost_database_leaves_the_copy_for_keep_and_then_nothing_is_known(query):
    with stock(query, cache="1m", keep="5m") as found:
        found.slate("A1")
        beside_config("shop.db").rename("away.db")
        found.now = 360
        assert (found.left("A1"), found.warnings) == ([1], STALE)
        found.now = 361
        assert (found.left("A1", "Z9"), found.warnings) == (["unavailable"] * 2, DOWN)
        assert not beside_config("shop.db").exists()
        run("create table stock as select 'A1' as sku, 7 as units")
        found.now = 400
        assert (found.left("A1"), found.warnings, found.report["trouble"]) == ([7], [], None)


@both_ways
def test_a_database_that_is_down_at_start_up_does_not_stop_it(query, monkeypatch):
    def refuse(*arguments, **options):
        raise UnreachableError("the database cannot be reached.")

    with monkeypatch.context() as patch:
        patch.setattr(ReadOnlyDatabase, "read", refuse)
        found = stock(query)
        assert (found.left("A1"), found.warnings) == (["unavailable"], DOWN)
    with found:
        found.now = 31
        assert found.left("A1") == [1]


def test_a_locked_database_does_not_hang_the_slate():
    with stock(WHOLE, timeout=0.3) as found, closing(sqlite3.connect(beside_config("shop.db"))) as writer:
        writer.execute("begin exclusive")
        found.now = 61
        assert (found.left("A1"), found.warnings) == ([1], STALE)


def test_several_rows_for_a_key_make_that_key_unknown():
    run("insert into stock values ('A1', 8)")
    with stock(BY_KEY) as found:
        assert found.left("A1", "B2") == ["unavailable", 2]


@both_ways
@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [("from stock", "from stok", "no such table: stok"), ('"left"', "lefts", "Did you mean 'lefts'")],
)
def test_a_mistake_in_the_query_stops_start_up(query, right, wrong, advice):
    with pytest.raises(ConfigError, match=f"line 1: .*{advice}"):
        stock(query.replace(right, wrong))
