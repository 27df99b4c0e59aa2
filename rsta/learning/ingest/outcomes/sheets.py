"""Reads the operator's reports from a table, or from a bare list of ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from rsta.core.errors import ConfigError, RequestError, did_you_mean
from rsta.core.files.decoding import open_text, read_bytes
from rsta.core.utility import TERMS, check_term
from rsta.core.values import Json, JsonObject, shorten
from rsta.learning.ingest.outcomes.fields import plain_name
from rsta.learning.ingest.outcomes.recording import ReportEntry
from rsta.learning.ingest.outcomes.reports import parse_report
from rsta.sources.tables.cells import column_name, trimmed
from rsta.sources.tables.columns import typed_column
from rsta.sources.tables.grid import MAX_BYTES, MissingKeysError
from rsta.sources.tables.numerals import Mark
from rsta.sources.tables.tables import Table, read_table

_TEXTS = ("event", "outcome_id", "wrong_step", "better_step")
FIELDS = ("success", *TERMS, *_TEXTS)
_VERDICTS = dict.fromkeys(("success", "succeeded", "ok", "t", "ja", "oui", "si", "sí"), True) | dict.fromkeys(
    ("failure", "failed", "f", "nein", "non"), False
)


@dataclass(frozen=True)
class Layout:
    """What the operator says of a file."""

    by: str = "trajectory_id"
    object: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """By field, its column where that has another name; "" for none."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """By field, the value of every row."""
    decimal: Mark | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Sheet:
    """The reports read from a file, and which of its columns were used."""

    entries: list[ReportEntry]
    used: dict[str, str]
    """By field, its column."""
    ignored: list[str]


def read_sheet(path: Path, layout: Layout) -> Sheet:
    """Raises ConfigError or RequestError if no row could be of use."""
    by_id = plain_name(layout.by) == "trajectoryid"
    if layout.object and by_id:
        raise RequestError("--object only narrows --by. Add --by FIELD, or leave --object out.")
    constants = {_known(name, FIELDS, "--set"): text for name, text in layout.constants.items()}
    constants = {name: _constant(name, text) for name, text in constants.items()}
    named = {_known(name, (layout.by, *FIELDS), "--column"): column_name(to) for name, to in layout.columns.items()}
    table, used = _read(path, layout, named, set(constants))
    if not {*used, *constants} & {"success", *TERMS, "wrong_step", "better_step"}:
        raise RequestError(
            f"{path} says nothing of outcomes: it has no column success, {', '.join(TERMS)}. "
            "Name one, as in --column cost=Amount, or give a value for all rows, as in --set success=false."
        )
    entries = {
        int(row.name.split()[-1]): ReportEntry(f"line {row.name.split()[-1]}", row.reason) for row in table.skipped
    }
    for line, row in zip(table.lines, table.rows, strict=True):
        key = row[used[layout.by]]
        given: JsonObject = {"trajectory_id": key} if by_id else {"by": {layout.by: key}, "object": layout.object}
        try:
            given |= {name: _value(name, row[column]) for name, column in used.items() if name != layout.by}
            entry = ReportEntry(f"line {line}", parse_report(given | constants))
        except RequestError as error:
            entry = ReportEntry(f"line {line}", str(error))
        entries[line] = entry
    ignored = [column for column in table.columns if column not in used.values()]
    return Sheet([entries[line] for line in sorted(entries)], used, ignored)


def _read(path: Path, layout: Layout, named: dict[str, str], fixed: set[str]) -> tuple[Table, dict[str, str]]:
    """Twice: once for the columns, and once with all but the terms as text, so that no other can spoil a row."""
    try:
        key, columns = _header(path, layout, named.get(layout.by))
    except MissingKeysError as error:
        if fixed and (listed := _bare_list(path)):
            return listed, {layout.by: "id"}
        cause = str(error).partition(" Name one of them")[0]
        remedy = (
            f"Name the field to join by with --by, and its column, if that differs, with --column {layout.by}=COLUMN."
        )
        raise ConfigError(f"{cause} {remedy}") from None
    by_name = {plain_name(column): column for column in columns if column not in (key, *named.values())}
    used = {layout.by: key}
    for name in FIELDS:
        if (column := named.get(name, by_name.get(plain_name(name)))) and name not in fixed:
            if column not in columns:
                raise ConfigError(f"{path} has no column {column!r}. Give --column one of: {', '.join(columns[:30])}.")
            used[name] = column
    text = [column for column in columns if column not in map(used.get, TERMS)]
    try:
        return read_table(path, keys=[key], text=text, decimal=layout.decimal, sheet=layout.sheet), used
    except ConfigError as error:
        raise ConfigError(str(error).replace("Set `decimal`", "Set --decimal")) from None


def _header(path: Path, layout: Layout, key: str | None) -> tuple[str, tuple[str, ...]]:
    """The key's column, and all columns."""
    failures = []
    for name in [key] if key else dict.fromkeys(_spellings(layout.by)):
        try:
            return name, read_table(path, keys=[name], decimal=".", sheet=layout.sheet).columns
        except MissingKeysError as error:
            failures.append(error)
    raise failures[0]


def _spellings(path: str) -> Iterator[str]:
    """`result.refundId` may head its column as refundId, or as Refund ID."""
    parts = path.split(".")
    for at in range(len(parts)):
        name = ".".join(parts[at:])
        words = "".join(f" {now}" if last.islower() and now.isupper() else now for last, now in pairwise(f" {name}"))
        yield from filter(None, (column_name(name), column_name(words), plain_name(name)))


def _bare_list(path: Path) -> Table | None:
    """One id a line, under no header."""
    try:
        with open_text(read_bytes(path, MAX_BYTES), str(path)) as stream:
            ids = {line: id for line, text in enumerate(stream, 1) if (id := trimmed(text))}
    except ConfigError:  # a workbook
        return None
    if any(mark in id for id in ids.values() for mark in ",;\t|{"):
        return None
    return Table(("id",), [{"id": id.strip('"')} for id in ids.values()], list(ids), ())


def _known(name: str, known: Sequence[str], flag: str) -> str:
    if found := next((one for one in known if plain_name(one) == plain_name(name)), None):
        return found
    raise RequestError(f"{flag} does not know {name!r}.{did_you_mean(name, known)} It takes {', '.join(known)}.")


def _constant(name: str, text: str) -> Json:
    try:
        value = _value(name, trimmed(text))
        if name in TERMS:
            check_term(name, value or 0.0)
    except RequestError as error:
        raise RequestError(f"--set: {error}") from None
    return value


def _value(name: str, cell: Json) -> Json:
    """A column with many misfits comes as text, so its cells are typed one by one."""
    if cell is None or name in _TEXTS:
        return cell
    shown, value = shorten(str(cell), 40), cell
    if isinstance(cell, str):
        column = typed_column([cell])
        if column.undecided:
            raise RequestError(f"`{name}` is {shown!r}, which can be read in two ways. Write it without grouping.")
        (value,) = column.values
    if name == "success":
        value = _VERDICTS.get(value.lower(), value) if isinstance(value, str) else value
        if value not in (True, False, None):
            raise RequestError(f"`success` is {shown!r}. Write yes or no, true or false, 1 or 0, or nothing.")
        return None if value is None else bool(value)
    if not isinstance(value, int | float | None):
        raise RequestError(f"`{name}` is {shown!r}, which is not a number. Correct or clear it.")
    return int(value) if isinstance(value, bool) else value
