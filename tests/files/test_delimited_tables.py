import csv
import gzip
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.core.errors import ConfigError
from rsta.sources.tables import grid
from rsta.sources.tables.tables import Table, column_name, read_table

CLEAN = "sku,return_rate\n007,0.4\nÄ-2,0.05\n"
ROWS = [{"sku": "007", "return_rate": 0.4}, {"sku": "Ä-2", "return_rate": 0.05}]
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "windows": CLEAN.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": "sku;return_rate\n007;0,4\nÄ-2;0,05",
    "stated delimiter": "sep=~\n" + CLEAN.replace(",", "~"),
    "titles": "Returns, by SKU\nSKU\nSorted by;SKU\n\n" + CLEAN.replace(",", ";"),
    "trailing delimiters": ",,\n" + CLEAN.replace("\n", ",\n,,\n"),
    "empty first column": ",sku,return_rate\n,007,0.4\n,Ä-2,0.05\n",
    "typed by hand": 'SKU , Return Rate\n 007 , 40 %\n\n"Ä-2" , "5%"\n',
    "protected zeros": CLEAN.replace("007", '="007"'),
    "fixed width": CLEAN.replace("007", "007\0\0"),
}


def read(folder: Path, content: str | bytes, **options) -> Table:
    path = folder / "returns.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, **{"keys": ["SKU"]} | options)


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, how):
    table = read(tmp_path, SAVED[how])
    assert (table.columns, table.rows, table.skipped) == (("sku", "return_rate"), ROWS, ())


def test_column_names_keep_any_script():
    titles = [" Return  Rate (%) ", "Größe/Maß", "कीमत", "商品 ID", "ＳＫＵ"]
    assert [column_name(title) for title in titles] == ["return_rate", "größe_maß", "कीमत", "商品_id", "sku"]


def test_lines_count_titles_and_line_breaks_in_cells(tmp_path):
    html = '<p class="a">One,\ntwo &amp; ' + "x" * 200_000 + "</p>"
    table = read(tmp_path, 'Catalog\n\nsku,about,size\nA,"' + html.replace('"', '""') + '",M\n\nB,"Big" 12" pan\n')
    assert table.rows == [
        {"sku": "A", "about": html, "size": "M"},
        {"sku": "B", "about": '"Big" 12" pan', "size": None},
    ]
    assert list(table.lines) == [4, 7]


def test_each_bad_row_is_named_and_harms_no_other(tmp_path):
    lines = [
        "sku,rate",
        "A,0.1",
        ",0.2",
        "B,0,3",
        'C,"0.4',
        "D,0.5",
        "sku,rate",
        "E,high",
        "F,0.6",
        "Total,1.2",
        "Page 1",
    ]
    table = read(tmp_path, "\n".join(lines))
    assert table.rows == [{"sku": "A", "rate": 0.1}, {"sku": "D", "rate": 0.5}, {"sku": "F", "rate": 0.6}]
    assert list(table.lines) == [2, 6, 9]
    causes = {3: "`sku` is blank", 4: "3 cells", 5: "quote", 7: "header", 8: "'high'", 10: "total", 11: "1 cell"}
    assert [row.name for row in table.skipped] == [f"line {line}" for line in causes]
    assert all(cause in row.reason for cause, row in zip(causes.values(), table.skipped, strict=True))


def test_a_column_without_a_name_is_kept_by_position(tmp_path):
    assert read(tmp_path, ",sku\n0,A\n").rows == [{"column_1": 0, "sku": "A"}]


def test_a_header_alone_is_a_table_without_rows(tmp_path):
    table = read(tmp_path, "sku,rate\n")
    assert (table.columns, table.rows) == (("sku", "rate"), [])


def test_without_keys_the_header_is_the_first_wide_row(tmp_path):
    assert read(tmp_path, "Report\na;b\n1;2\n", keys=[]).rows == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Report\nSKUs;Rate\nA;1\n", r"no column 'sku'. Its columns are: skus, rate. Did you mean 'skus'"),
        ("\n \n", "is empty"),
        ("sku,Rate,rate %\nA,1,2\n", "'Rate' and 'rate %' would have the same name"),
        ("sku,rate\nA,0,4\n", "no usable row. The first is line 2"),
        ('sku,stock\nA,5\nB,"1,234"\n', r"line 3: `stock` is '1,234'.*`decimal` to \".\" if it means 1234"),
        ("sku;stock\nA;1.234\n", r"line 2: `stock` is '1.234'.*`decimal`"),
        (b"\x89PNG\0\0\xff", "not text"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(ConfigError, match=f"returns.csv.*{message}"):
        read(tmp_path, content)


def test_columns_stay_aligned_across_batches_up_to_the_limit(tmp_path, monkeypatch):
    content = "sku,a,b\n" + "".join(f"s{n},{n}\n" for n in range(5_000)) + "last,1,2\n"
    rows = read(tmp_path, content).rows
    assert rows[-2:] == [{"sku": "s4999", "a": 4999, "b": None}, {"sku": "last", "a": 1, "b": 2}]
    monkeypatch.setattr(grid, "MAX_ROWS", 5_000)
    with pytest.raises(ConfigError, match="limit of 5,000 rows"):
        read(tmp_path, content)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    rows=st.lists(
        st.tuples(st.text("0123456789", min_size=1), st.text(',;\t|"\n aé😀'), st.integers(-(10**9), 10**9)), max_size=6
    ),
    delimiter=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_spreadsheet_writes_comes_back(tmp_path_factory, rows, delimiter, comma, encoding):
    marks = str.maketrans(",.", ".," if comma else ",.")
    cells = [(sku, f"<{title}>", f"{cents / 100:,.2f}".translate(marks)) for sku, title, cents in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("SKU", "Title", "Price"), *cells])
    table = read(tmp_path_factory.getbasetemp(), text.getvalue().encode(encoding))
    assert table.rows == [{"sku": sku, "title": f"<{title}>", "price": cents / 100} for sku, title, cents in rows]


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(body=st.text('",\n\n a1.%-'))
def test_broken_rows_are_kept_or_named_once(tmp_path_factory, body):
    table = read(tmp_path_factory.getbasetemp(), "sku,rate\nfirst,1\n" + body, decimal=".")
    lines = [*table.lines, *(int(row.name.removeprefix("line ")) for row in table.skipped)]
    assert table.rows[0]["sku"] == "first"
    assert len(set(lines)) == len(lines)
