import pytest
from declared_signal import STALE, TOOL, Stock, beside_config

from rsta.core.errors import ConfigError
from rsta.core.inventory import Candidate
from rsta.core.slates import Missing
from rsta.core.tools import Tool

ROWS = "sku,left\nA1,1\nB2,2\n7,3\norder,4\n"
ITEM = Tool("A1", "", "write", {"id": "A1", "Maker": "B2"}, kind="item")


def stock(text, **settings):
    beside_config("stock.csv", text)
    return Stock(file="stock.csv", default={"left": 99}, **settings)


def test_a_key_is_found_in_any_case_and_as_a_number_and_others_get_the_default():
    assert stock(ROWS + "C3,\n").left("A1", " a1", 7, 7.0, "007", "Z9", "C3") == [1, 1, 3, 3, 99, 99, 99]


def test_an_accent_is_the_same_however_it_is_stored():
    assert stock("sku,left\nCafe\u0301,1\n").left("Caf\u00e9", "Cafe") == [1, 99]


def test_keys_that_differ_only_in_case_are_not_guessed_between():
    assert stock("sku,left\nab,1\nAB,2\n").left("ab", "AB", "Ab") == [1, 2, "unavailable"]


@pytest.mark.parametrize(
    ("by", "tool", "parameters", "principal", "left"),
    [
        (None, TOOL, {"SKU": "A1"}, {}, 1),
        (None, TOOL, {"skus": ["A1", "Z9", "A1"]}, {}, [1, 99]),
        (None, TOOL, {"sku": "B2", "SKU": "A1"}, {}, [2, 1]),
        (None, TOOL, {"skus": []}, {}, 99),
        (None, TOOL, {}, {}, 99),
        (None, TOOL, {"sku": {"id": "A1"}}, {}, "unavailable"),
        (None, TOOL, {"skus": [str(n) for n in range(101)]}, {}, "unavailable"),
        (None, ITEM, {}, {}, 1),
        ("item.maker", ITEM, {}, {}, 2),
        ("object", TOOL, {"sku": "A1"}, {}, 4),
        ("args.product_code", TOOL, {"sku": "A1", "productCode": "B2"}, {}, 2),
        ("args.lines.sku", TOOL, {"lines": [{"sku": "A1"}, {"sku": "B2"}]}, {}, [1, 2]),
        ("principal.team.id", TOOL, {"sku": "A1"}, {"team": {"id": 7}}, 3),
        ("principal.id", TOOL, {"id": "A1"}, {}, "unavailable"),
    ],
)
def test_a_signal_joins_by_argument_item_principal_or_object(by, tool, parameters, principal, left):
    found = stock(ROWS, by=by).signals.for_call(
        Candidate("act", tool.name, parameters, item=tool.definition), tool, principal
    )["stock"]
    if isinstance(found, list):
        assert [row["left"] for row in found] == left
    else:
        assert (found if isinstance(found, str) else found["left"]) == left


def test_a_key_that_is_still_missing_does_not_get_the_default():
    act = Candidate("act", "order", missing={"sku": Missing(type="string")})
    assert stock(ROWS).signals.for_call(act, TOOL, {}) == {"stock": "key missing"}


@pytest.mark.parametrize(
    "text",
    [
        ROWS + "BAD-1,lots\n",
        ROWS + "BAD-1,#DIV/0!\n",
        ROWS + "BAD-1,0,5\n",
        ROWS + "BAD-1;5\n",
        ROWS + 'BAD-1,"5\n',
        ROWS + "BAD-1,5\nbad-1,lots\n",
        '{"sku": "A1", "left": 1}\n{"sku": "BAD-1", "left": }\n',
        '{"sku": "A1", "left": 1}\n["BAD-1", 5]\n',
        '{"sku": "A1", "left": 1}\n{"sku": ["BAD-1"], "left": 5}\n',
        '{"sku": "A1", "left": 1}\n{"SKU ID": "BAD-1", "left": 5}\n',
    ],
)
def test_the_key_of_a_skipped_row_is_unknown_while_others_get_the_default(text):
    found = stock(text)
    assert found.left("BAD-1", "bad-1", "A1", "BAD-12") == ["unavailable", "unavailable", 1, 99]
    assert found.warnings == ["The signal stock has 1 unreadable row."]


def test_the_report_names_skipped_rows():
    report = stock(ROWS + "BAD-1,lots\n").report
    assert (report["name"], report["kind"], report["rows"], report["trouble"]) == ("stock", "file", 4, None)
    assert [row["name"] for row in report["skipped"]] == ["line 6"]


def test_a_changed_file_takes_effect_at_the_next_slate():
    found = stock(ROWS)
    beside_config("stock.csv", "sku,left\nA1,50\n")
    assert (found.left("A1", "B2"), found.warnings) == ([50, 99], [])


@pytest.mark.parametrize("broken", [None, "", "id,left\nA1,5\n", "sku,count\nA1,5\n", "sku,left\nA1,5\nA1,6\n"])
def test_a_broken_file_leaves_the_last_good_copy_in_use_until_it_is_mended(broken):
    found = stock(ROWS)
    beside_config("stock.csv").unlink()
    beside_config("stock.csv", broken)
    found.now = 1e9
    assert (found.left("A1"), found.warnings) == ([1], STALE)
    assert found.report["trouble"]
    beside_config("stock.csv", "sku,left\nA1,50\n")
    assert (found.left("A1"), found.warnings, found.report["trouble"]) == ([50], [], None)


def test_two_different_rows_for_one_key_stop_start_up():
    with pytest.raises(ConfigError, match="line 6: sku 'A1' has an earlier, different row"):
        stock(ROWS + "A1,9\n")


def test_a_default_does_not_cover_for_a_column_under_another_name():
    with pytest.raises(ConfigError, match=r"no field 'left'.* It has sku, units_left"):
        stock("sku,Units left\nA1,0\n")
