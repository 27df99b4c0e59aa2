from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from rsta.core.errors import ConfigError
from rsta.sources.tables.tables import Table, table_from_records


def table_of(cells: list[object], **options) -> Table:
    records = [{"id": n, "Value": cell} for n, cell in enumerate(cells)]
    return table_from_records(records, name="query", keys=["id"], **options)


def values_of(cells: list[object], **options) -> list[object]:
    return [row["value"] for row in table_of(cells, **options).rows]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["TRUE", "no", " Yes ", "n/a", "0", True], [True, False, True, None, False, True]),
        (["1", "1", "0", "false"], [True, True, False, False]),
        (["1", "0", "-3", "", "N/A", "NaN", "-"], [1, 0, -3, None, None, None, None]),
        (["1", "2.5", "1e-3", ".5", 7], [1.0, 2.5, 0.001, 0.5, 7.0]),
        (["40%", "7 %", "12,5%", "0.3"], [0.4, 0.07, 0.125, 0.3]),
        (["$1,234.50", "-$5", "($2.25)", "1,000 USD"], [1234.5, -5.0, -2.25, 1000.0]),
        (["1.234,5 €", "1.000", "−0,5", "12,- €"], [1234.5, 1000.0, -0.5, 12.0]),
        (["1\u202f234", "1'234'567", "12,34,567", "１２"], [1234, 1234567, 1234567, 12]),
        (["1.234", "2"], [1.234, 2.0]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["007", "12", 1042], ["007", "12", "1042"]),
        (["+4915112345678"], ["+4915112345678"]),
        (["12345678901234567890"], ["12345678901234567890"]),
        (["8", "M", "10", "N/A", "L"], ["8", "M", "10", "N/A", "L"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["Infinity", None], ["Infinity", None]),
        ([1.5, float("nan"), Decimal("NaN"), Decimal("0.40")], [1.5, None, None, 0.4]),
        ([date(2024, 1, 2), datetime(2024, 1, 2, 3, 4)], ["2024-01-02", "2024-01-02T03:04:00"]),
        ([UUID(int=1), b"ab"], ["00000000-0000-0000-0000-000000000001", "ab"]),
        ([{"A": (Decimal(1), float("inf"))}, "2"], [{"A": [1, None]}, "2"]),
    ],
)
def test_a_column_gets_the_type_of_its_cells(cells, values):
    assert repr(values_of(cells)) == repr(values)


@pytest.mark.parametrize(
    ("usual", "stray", "value"),
    [
        ("0.5", "high", 0.5),
        (0.5, float("inf"), 0.5),
        ("2", "#DIV/0!", 2),
        ("yes", "maybe", True),
        ("$5", "€5", 5),
        ("40%", "35", 0.4),
    ],
)
def test_a_stray_costs_its_row_and_not_the_column(usual, stray, value):
    table = table_of([usual, stray, usual, usual])
    assert [row["value"] for row in table.rows] == [value] * 3
    assert [row.name for row in table.skipped] == ["row 2"]


def test_a_large_column_with_a_tenth_of_words_loses_no_row():
    assert values_of(["8"] * 90 + ["XL"] * 10) == ["8"] * 90 + ["XL"] * 10


@pytest.mark.parametrize("cells", [["1,234"], ["1.234 €"], ["1,234", "0.5", "0,5"]])
def test_an_ambiguous_number_is_never_guessed(cells):
    with pytest.raises(ConfigError, match=r"query, row 1: `value` is '1.234.*Set `decimal`"):
        table_of(cells)


def test_the_decimal_option_settles_an_ambiguous_number():
    assert values_of(["1,234"], decimal=".") == [1234]
    assert values_of(["1,234"], decimal=",") == [1.234]
    assert values_of(["1.234", 1.234], decimal=",") == [1234.0, 1.234]


def test_another_column_can_settle_an_ambiguous_number():
    table = table_from_records([{"id": 1, "price": "9,99", "stock": "1.200"}], name="query", keys=["id"])
    assert table.rows == [{"id": "1", "price": 9.99, "stock": 1200}]


def test_text_columns_stay_trimmed_text():
    cells = [" 007 ", 1042, 1042.0, Decimal("1042.00"), "1,234", "N/A", " "]
    assert values_of(cells, text=["VALUE", "absent"]) == ["007", "1042", "1042", "1042", "1,234", "N/A", None]


def test_no_records_give_a_table_of_the_keys():
    table = table_of([])
    assert (table.columns, table.rows, table.skipped) == (("id",), [], ())
