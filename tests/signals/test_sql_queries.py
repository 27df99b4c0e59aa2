import sqlite3
from contextlib import closing

import pytest

from rsta.core.errors import ConfigError
from rsta.sources.tables.sql import read_query

URL = "sqlite:///shop %231.db"


@pytest.fixture
def folder(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop #1.db")) as database:
        database.executescript(
            "create table stock (id integer, price text, weight real);"
            "insert into stock values (7, '12,50', 0.5), (8, '3,00', null), (null, '1,00', 2)"
        )
    return tmp_path


def test_a_query_gives_a_typed_table_with_text_keys(folder):
    table = read_query(URL, 'select id, price as "Unit Price", weight from stock', folder=folder, keys=["id"])
    assert table.rows == [{"id": "7", "unit_price": 12.5, "weight": 0.5}, {"id": "8", "unit_price": 3, "weight": None}]
    assert [row.name for row in table.skipped] == ["row 3"]


def test_an_empty_result_keeps_its_columns(folder):
    table = read_query(URL, "select id, price from stock where id < 0", folder=folder, keys=["id"])
    assert (table.columns, table.rows) == (("id", "price"), [])


@pytest.mark.parametrize(
    "query", ["delete from stock", "delete from stock returning id", "drop table stock", "select 1; drop table stock"]
)
def test_a_query_cannot_write(folder, query):
    with pytest.raises(ConfigError, match="the query failed"):
        read_query(URL, query, folder=folder, keys=["id"])
    assert len(read_query(URL, "select id from stock", folder=folder, keys=["id"]).rows) == 2


@pytest.mark.parametrize(
    ("url", "query", "advice"),
    [
        ("sqlite:///shop 1.db", "select 1", "Did you mean 'shop #1.db'"),
        ("sqlite://", "select 1", "three slashes"),
        ("user:hunter2 at home", "select 1", "not a database URL"),
        ("nosuchdb://user:hunter2@/shop", "select 1", "not a database URL"),
        (URL, "select id from stok", "no such table: stok"),
        (URL, "select price from stock", "has no column 'id'"),
        (URL, "select id, price, weight as price from stock", "would have the same name"),
        (URL, "select id from stock where id = :wanted", "wanted"),
    ],
)
def test_a_mistake_is_named_without_the_password_and_creates_no_file(folder, url, query, advice):
    with pytest.raises(ConfigError, match=advice) as raised:
        read_query(url, query, folder=folder, keys=["id"])
    assert "hunter2" not in str(raised.value)
    assert [path.name for path in folder.glob("*.db")] == ["shop #1.db"]
