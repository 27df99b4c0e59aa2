"""Finds the records in a result that came as text: JSON among prose, Python literals, tables, YAML and plain lines.

Servers seldom keep to a grammar, and long results are cut short, so lines are read one by one and nothing is refused.
"""

import ast
import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from rsta.core.state import Step
from rsta.core.values import Json, JsonObject, flaw

_MOST_TEXT, _MOST_LINES, _LONGEST_LINE, _LONGEST_VALUE = 30_000, 400, 600, 160
_OPENING = re.compile(r"\{\s{0,200}[\"']|\[\s{0,200}[\"'{(\[]")
_QUOTED_PAIR = re.compile(r"""(["'])([^"'\n]{1,40})\1: ?(?:"([^"\n]{0,300})"|'([^'\n]{0,300})'|(-?\d[\d.]{0,30}))""")
_BULLET = re.compile(r"(?:[-*•+]|#{1,6}|\d{1,3}[.)]|[│├└─ ]{1,40}) ")
_PAIR = re.compile(r"([^\W\d][\w-]{0,29}(?: [\w-]{1,20}){0,2})(?:: |=)(.*)")
_TAGGED = re.compile(r"\[(\w{1,12})\] (.+)")
_BETWEEN_PAIRS = re.compile(r", | \| |; ")
_RULE = re.compile(r"[-+=|:─┌┐└┘├┤┬┴┼│ ]*")
_DELIMITERS = "|│\t,"


@lru_cache(maxsize=512)
def structure_of(step: Step) -> Json:
    """The result as lists and objects, as far as it has any."""
    return read_structure(step.content) if isinstance(step.content, str) else step.content


def read_structure(text: str) -> Json:
    """None for a text with no line that is short enough to be a value."""
    text = text[:_MOST_TEXT].strip()
    if opening := _OPENING.search(text, 0, 400):
        literal = text[opening.start() :]
        # Cut short, or holding such things as Decimal('1.5'), it still has its pairs.
        if found := _json_values(literal) or _python_value(literal) or _as_records(_quoted_pairs(literal)):
            return found
    lines = [line[:_LONGEST_LINE].strip() for line in text.replace("**", "").split("\n")[:_MOST_LINES]]
    return _sections([line for line in lines if not _RULE.fullmatch(line)]) or None


def _json_values(text: str) -> Json:
    """One value, or several in a row, as when each came in a content block of its own."""
    values: list[Json] = []
    decoder = json.JSONDecoder()
    with suppress(ValueError, RecursionError):
        while text[:1] in ("{", "[") and len(values) < _MOST_LINES:
            value, end = decoder.raw_decode(text)
            values.append(value)
            text = text[end:].lstrip()
    return None if flaw(values) else values[0] if len(values) == 1 else values


def _python_value(text: str) -> Json:
    literal = text[: max(text.rfind("]"), text.rfind("}")) + 1]
    try:
        # Escapes are kept as written, since the parser would warn of each one that it does not know.
        value = json.loads(json.dumps(ast.literal_eval(literal.replace("\\", "\\\\"))))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return None if flaw(value) else value


def _quoted_pairs(text: str) -> Iterator[tuple[str, str]]:
    for match in _QUOTED_PAIR.finditer(text):
        yield match[2], match[3] or match[4] or match[5] or ""


def _as_records(pairs: Iterator[tuple[str, str]]) -> list[JsonObject]:
    """A key that comes again opens the next record."""
    records: list[JsonObject] = []
    for key, value in pairs:
        if not records or key in records[-1]:
            records.append({})
        records[-1][key] = value
    return records


def _sections(lines: list[str]) -> dict[str, list[Json]]:
    """The records and bare values under each heading. Those under none stand under the empty key."""
    sections: dict[str, list[Json]] = {}
    heading, at = "", 0
    while at < len(lines):
        if table := _table(lines, at):
            sections.setdefault(heading, []).extend(table)
            at += len(table) + 1
            continue
        bullet = _BULLET.match(lines[at])
        line = lines[at][bullet.end() if bullet else 0 :]
        at += 1
        if line.endswith(":"):
            heading = " ".join(line[:-1].split()[:6])
        elif tagged := _TAGGED.fullmatch(line):
            sections.setdefault(tagged[1], []).append(_bare(tagged[2]))
        elif pairs := _pairs(line):
            entries = sections.setdefault(heading, [])
            if not entries or not isinstance(entries[-1], dict) or pairs.keys() & entries[-1].keys():
                entries.append({})
            entries[-1].update(pairs)
        elif len(line) <= _LONGEST_VALUE:
            sections.setdefault(heading, []).append(_bare(line))
    return sections


def _pairs(line: str) -> JsonObject:
    several = [match for part in _BETWEEN_PAIRS.split(line) if (match := _PAIR.fullmatch(part))]
    matches = several if len(several) > 1 else filter(None, [_PAIR.fullmatch(line)])
    return {match[1]: _bare(match[2]) for match in matches}


def _bare(value: str) -> str:
    """Without quotes, and without a remark in brackets: "notes.md (2 KB)" names notes.md."""
    if value.endswith(")"):
        value = value.rpartition(" (")[0] or value
    return value.strip(" \"'`,")


def _table(lines: list[str], start: int) -> list[JsonObject]:
    """The rows under a header line, if this is one."""
    for delimiter in (one for one in _DELIMITERS if one in lines[start]):
        header = _cells(lines[start], delimiter)
        is_prose = delimiter == "," and ", " in lines[start]
        if is_prose or any(len(name) > 40 or ": " in name for name in header):
            continue
        rows = []
        for line in lines[start + 1 :]:
            if delimiter not in line or len(cells := _cells(line, delimiter)) != len(header):
                break
            rows.append(dict(zip(header, cells, strict=True)))
        if rows:
            return rows
    return []


def _cells(line: str, delimiter: str) -> list[str]:
    framed = line.strip(delimiter) if delimiter in "|│" else line
    try:
        return [cell.strip(" `") for cell in next(csv.reader([framed], delimiter=delimiter))]
    except csv.Error:
        return []
