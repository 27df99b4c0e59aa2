import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsta.core.errors import ConfigError
from rsta.core.files.decoding import MEGABYTE, read_bytes
from rsta.core.files.documents import read_document, read_text


def saved(folder: Path, content: str | bytes) -> Path:
    path = folder / "tools.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_encoding_gives_the_same_text(tmp_path, encoding, pack):
    path = saved(tmp_path, pack("say: Café “Größe” 5 €\r\nk: 1\r\n".encode(encoding)))
    assert read_text(path) == "say: Café “Größe” 5 €\nk: 1\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "1,£5,5"),
        ("cp1252", "crème"),
        ("cp1251", "say: Возврат больше пятисот рублей требует согласия руководителя отдела."),
        ("cp1250", "say: Zwrot powyżej pięciuset złotych wymaga zgody kierownika działu sprzedaży."),
        ("cp932", "say: 五百円を超える返金には、マネージャーの承認が必要です。"),
    ],
)
def test_windows_code_pages_are_recognised(tmp_path, encoding, text):
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


def test_yaml_gives_only_json_types(tmp_path):
    text = "200: {since: 2024-01-02, at: 12:30, code: 007, land: no, on: true, n: 1e3, none: ~, s: '5'}\n1.10: x"
    assert read_document(saved(tmp_path, text)) == {
        "200": {"since": "2024-01-02", "at": "12:30", "code": "007", "land": "no", "on": True}
        | {"n": 1000.0, "none": None, "s": "5"},
        "1.10": "x",
    }


def test_aliases_and_merges_are_resolved(tmp_path):
    text = "---\nbase: &b {a: 1, b: 2}\nmine: {b: 3, <<: *b}\nsame: *b\n---\n"
    assert read_document(saved(tmp_path, text)) == {
        "base": {"a": 1, "b": 2},
        "mine": {"a": 1, "b": 3},
        "same": {"a": 1, "b": 2},
    }


def test_yaml_in_brackets_is_not_taken_for_broken_json(tmp_path):
    assert read_document(saved(tmp_path, "{tools: [a, b]}")) == {"tools": ["a", "b"]}


@pytest.mark.parametrize("text", ['```json\n{"a": [{"b": 1}]}\n```\n', "a:\n\xa0\xa0-\xa0b:\xa01\n"])
def test_a_document_pasted_from_a_web_page_reads_like_the_clean_one(tmp_path, text):
    assert read_document(saved(tmp_path, text)) == {"a": [{"b": 1}]}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "is empty": " \n# nothing\n",
    "line 2: not valid JSON: a trailing comma": '{\n"a": 1,\n}',
    "line 2: not valid JSON: it has a comment": '{\n// why\n"a": 1}',
    "ends too early": '{"a": [1, 2',
    "straight double quotes": "{“a”: 1}",
    "line 2: not valid JSON: more follows": '{"a": 1}\n{"a": 2}',
    "'a' appears twice with different": '{"a": 1, "a": 2}',
    "a.0 is not a finite number": '{"a": [NaN]}',
    "b is not a finite number": '{"b": 1e999}',
    "thousands of digits": "[" + "9" * 5000 + "]",
    "txt: nested more than 64": "[" * 100_000,
    "line 1: nested more than 64": "- " * 10_000 + "a",
    "line 2: .inf is not a finite": "a: 1\nb: .inf",
    "aliases expand": BOMB,
    "inside its own anchor": "a: &a [*a]",
    "line 1: .*quotes around text that starts with": "object: *.refund",
    "line 2: the key 'b' appears twice": "a: &a {x: 1}\nc: {<<: *a, b: 1, b: 2}",
    "line 3: the key 'a' appears twice": "a: 1\nb: 2\na: 3",
    "line 2: .*spaces, not tabs": "a:\n\tb: 1",
    "line 1: .*Close the quotes": "a: 'b\nc: d\n",
    "second YAML document": "a: 1\n---\nb: 2",
    "tag !include is not supported": "a: !include b",
    "line 2: holds the control character": "a: 1\nb: \x07",
    "incomplete gzip": gzip.compress(b"a: 1")[:-6],
    "zip archive": b"PK\x03\x04rest",
    "line 2: .*mixes encodings": "a: Größe é\n".encode() + b"b: \xe9\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, message):
    with pytest.raises(ConfigError, match=message) as raised:
        read_document(saved(tmp_path, REFUSED[message]))
    assert "tools.txt" in str(raised.value)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    with pytest.raises(ConfigError, match=r"does not exist.*Did you mean 'tools.txt'"):
        read_text(saved(tmp_path, "a").with_name("tool.txt"))


def test_a_folder_is_called_a_folder(tmp_path):
    with pytest.raises(ConfigError, match="is a folder"):
        read_text(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_also_holds_after_unpacking(tmp_path, pack):
    with pytest.raises(ConfigError, match="limit of 1 MB"):
        read_bytes(saved(tmp_path, pack(b" " * (MEGABYTE + 1))), MEGABYTE)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(value=st.lists(VALUES, max_size=3), encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_any_json_comes_back_unchanged(tmp_path_factory, value, encoding):
    path = saved(tmp_path_factory.getbasetemp(), json.dumps(value, ensure_ascii=False).encode(encoding))
    assert read_document(path) == value
