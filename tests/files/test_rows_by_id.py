import json

import pytest

from rsta.core.errors import ConfigError
from rsta.sources.tables.tables import read_table

ROWS = {"A1": {"rate": 0.4}, "007": {"rate": 0.1}}


def read(tmp_path, document, under=None, indent=None):
    (tmp_path / "t.json").write_text(json.dumps(document, indent=indent))
    return read_table(tmp_path / "t.json", keys=["sku"], under=under).rows


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("document", "under"),
    [
        (ROWS, None),
        (ROWS, "."),
        ({"a": {"b": ROWS}, "c": []}, "a.b"),
        ({"a.b": ROWS}, "a.b"),
        ({"a": [{"sku": sku} | row for sku, row in ROWS.items()], "b": [{"sku": "x"}]}, "a"),
    ],
)
def test_ids_become_the_key_column(tmp_path, document, under, indent):
    assert read(tmp_path, document, under, indent) == [{"sku": "A1", "rate": 0.4}, {"sku": "007", "rate": 0.1}]


def test_a_bare_value_is_the_column_value(tmp_path):
    assert read(tmp_path, {"A1": 3}, ".") == [{"sku": "A1", "value": 3}]


@pytest.mark.parametrize(
    ("document", "under", "complaint"),
    [
        ({"returns": ROWS}, None, "write `path: returns`"),
        ({"returns": ROWS}, "retuns", "Did you mean 'returns'"),
        ({"returns": 4}, "returns", "a single value"),
    ],
)
def test_a_doubtful_place_is_refused(tmp_path, document, under, complaint):
    with pytest.raises(ConfigError, match=complaint):
        read(tmp_path, document, under)
