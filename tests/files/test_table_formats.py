import gzip
import json
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from rsta.core.errors import ConfigError
from rsta.sources.tables.tables import read_table

RECORDS = [{"SKU": 1042.0, "Tags": ["a", {"B": 1}]}, {"sku": "007", "rate": "40%"}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        gzip.compress(LINES.encode("utf-16")),
        json.dumps(RECORDS).encode(),
        json.dumps({"count": 2, "items": RECORDS}, indent=1).encode(),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS).encode(),
    ],
    ids=["lines", "packed lines", "list", "wrapped list", "objects"],
)
def test_json_rows_get_every_column_and_keep_nested_values(tmp_path, content):
    (path := tmp_path / "items").write_bytes(content)
    assert read_table(path, keys=["sku"]).rows == [
        {"sku": "1042", "tags": ["a", {"B": 1}], "rate": None},
        {"sku": "007", "tags": None, "rate": 0.4},
    ]


def test_bad_json_lines_are_named(tmp_path):
    deep = '{"sku": "C", "a": ' + "[" * 70 + "]" * 70 + "}"
    lines = ["{broken", '{"sku": "A", "a": NaN}', "", "[1]", '{"a": 1}', '{"sku": "\\ud800"}', deep, '{"sku": "B"']
    (path := tmp_path / "items.jsonl").write_text("\n".join(lines))
    table = read_table(path, keys=["sku"])
    assert (table.rows, list(table.lines)) == ([{"sku": "A", "a": None}], [2])
    assert [row.name for row in table.skipped] == [f"line {line}" for line in (1, 4, 5, 6, 7, 8)]


def test_a_broken_json_list_names_its_line(tmp_path):
    (path := tmp_path / "items.json").write_text('[\n{"sku": 1},\n]')
    with pytest.raises(ConfigError, match=r"line 2: .*trailing comma"):
        read_table(path, keys=["sku"])


def parquet(folder: Path) -> Path:
    columns = {
        "SKU": [1042.0, None],
        "Rate": pyarrow.array([0.3, None], pyarrow.float32()),
        "price": [Decimal("9.99"), None],
        "seen": pyarrow.array([1, None], pyarrow.timestamp("ns")),
        "sizes": pyarrow.array([[("M", 2)], None], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), path := folder / "items.parquet")
    return path


def test_parquet_types_become_json_values(tmp_path):
    table = read_table(parquet(tmp_path), keys=["sku"])
    assert table.rows == [{"sku": "1042", "rate": 0.3, "price": 9.99, "seen": "1970-01-01T00:00:00", "sizes": {"M": 2}}]
    assert [row.name for row in table.skipped] == ["row 2"]


def workbook(folder: Path, **sheets: list[list[object]]) -> Path:
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A5"].number_format = "000"
    book.save(path := folder / "items.xlsx")
    return path


def test_the_sheet_with_the_keys_is_read_as_it_is_shown(tmp_path):
    rows = [["Returns"], [], ["SKU", "Rate", "Since"], [1042, 0.4, date(2024, 1, 2)], [7, "5%"]]
    table = read_table(workbook(tmp_path, Notes=[["Read me"]], Data=rows), keys=["sku"])
    assert table.rows == [
        {"sku": "1042", "rate": 0.4, "since": "2024-01-02"},
        {"sku": "007", "rate": 0.05, "since": None},
    ]
    assert list(table.lines) == [4, 5]


def test_one_of_several_fitting_sheets_must_be_named(tmp_path):
    path = workbook(tmp_path, May=[["sku"], ["A"]], June=[["sku"], ["B"]])
    assert read_table(path, keys=["sku"], sheet="june").rows == [{"sku": "B"}]
    with pytest.raises(ConfigError, match="Set `sheet` to one of: May, June"):
        read_table(path, keys=["sku"])
    with pytest.raises(ConfigError, match="Did you mean 'June'"):
        read_table(path, keys=["sku"], sheet="Juni")


def test_an_uncalculated_formula_is_not_taken_for_a_blank(tmp_path):
    with pytest.raises(ConfigError, match="cell B2: the formula was never calculated"):
        read_table(workbook(tmp_path, Data=[["sku", "rate"], ["A", "=2/5"]]), keys=["sku"])


@pytest.mark.parametrize("make", [parquet, workbook])
def test_a_file_that_was_cut_off_is_refused(tmp_path, make):
    path = make(tmp_path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ConfigError, match="cannot be read as"):
        read_table(path, keys=["sku"])


@pytest.mark.parametrize(
    ("make", "library", "extra"), [(parquet, "pyarrow", "parquet"), (workbook, "openpyxl", "xlsx")]
)
def test_a_missing_library_names_its_extra(tmp_path, monkeypatch, make, library, extra):
    path = make(tmp_path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ConfigError, match=f"Install rsta with its {extra} extra"):
        read_table(path, keys=["sku"])
