"""Text files, and JSON or YAML documents. Every failure is a ConfigError that names the file."""

import re
from pathlib import Path

from rsta.core.errors import ConfigError
from rsta.core.files.decoding import MAX_TEXT_BYTES, open_text, read_bytes
from rsta.core.files.json_values import parse_json
from rsta.core.values import Json, flaw

# Brackets that open on a bare word, as in {a: 1}, are YAML. Anything else in brackets is held to JSON's rules,
# since YAML would read many a slip in JSON as something that was not meant.
_JSON_START = re.compile(r"\s*(?://|/\*|[\[{][\s\[{]*+(?:[^A-Za-z_$]|\Z|(?:true|false|null|NaN|Infinity)\b))")
# As pasted from a chat or a README.
_FENCED = re.compile(r"(\s*+)```\w* *(\n.*\n)```\s*", re.DOTALL)


def read_text(path: Path) -> str:
    """The text with "\\n" line ends, from UTF-8, UTF-16, UTF-32 or a Windows code page, gzipped or not."""
    with open_text(read_bytes(path, MAX_TEXT_BYTES), str(path)) as stream:
        return stream.read()


def read_document(path: Path) -> Json:
    """Plain, finite JSON values from JSON or YAML, told apart by content. What YAML aliases repeat is one object."""
    text = read_text(path)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]  # The fence's own line stays, blank, so that line numbers hold.
    if _JSON_START.match(text):
        value = parse_json(text, str(path))
    else:
        from rsta.core.files.yaml_values import parse_yaml  # A start from JSON alone need not import a YAML parser.

        value = parse_yaml(text, str(path))
    if value is None:
        raise ConfigError(f"{path} is empty. Put JSON or YAML in it, or name another file.")
    if problem := flaw(value):
        raise ConfigError(f"{path}: {problem}.")
    return value
