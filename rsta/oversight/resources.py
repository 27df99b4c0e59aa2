"""Tells whether a call may change a named file, folder, table or record, whichever tool it goes through."""

import posixpath
import re
from fnmatch import fnmatchcase

from rsta.core.text.words import name_terms
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.oversight.history import named_values
from rsta.sources.tables.cells import as_text
from rsta.sources.tools.statements import effect_of, statements_of

_COMMANDS = frozenset(name_terms("command cmd script"))
_WORD = re.compile(r"[^\s\"'`;|&<>=(),\[\]]+")
_LONGEST_PATH = 4_096


def changes(tool: Tool, arguments: JsonObject, resource: Json) -> bool:
    """It errs towards yes, since a rule that protects the resource rests on it. Raises ValueError for a bad name."""
    if not isinstance(resource, str) or not resource.strip():
        raise ValueError("changes() takes the name of a file, folder, table or record")
    if effect_of(tool, arguments) == "read":
        return False
    sql = statements_of(tool, arguments)
    if sql and sql.effect == "read":
        return False
    names: list[str] = []
    for key, value in named_values({name: v for name, v in arguments.items() if not sql or name != sql.parameter}):
        text = as_text(value) or ""
        names += _WORD.findall(text) if _COMMANDS.intersection(name_terms(key)) else [text]
    if sql and sql.understood:
        names += (name for change in sql.changes for name in (*change.tables, *(text for _, text in change.picks)))
        resource = resource if "/" in resource or not _is_table(resource, names) else resource.rpartition(".")[2]
    elif sql:
        names += (part for word in _WORD.findall(sql.text) for part in (word, *word.split(".")))
    destroys = effect_of(tool, arguments) == "destructive"
    return any(_overlaps(name, resource, destroys) for name in names if 0 < len(name) <= _LONGEST_PATH)


def _is_table(resource: str, names: list[str]) -> bool:
    """A statement may leave out the schema of `sales.orders`."""
    return resource.rpartition(".")[2].casefold() in map(str.casefold, names)


def _overlaps(name: str, resource: str, destroys: bool) -> bool:
    """Whether the name is the resource, lies within it, or is a folder that holds it."""
    ours, theirs = _parts(resource), _parts(name)
    if not theirs:  # the root, or the working folder
        return destroys
    if not ours:
        return True
    # A relative path may start anywhere in the other one.
    starts = [(0, 0)]
    starts += [] if resource.startswith("/") else [(0, at) for at in range(1, len(theirs))]
    starts += [] if name.startswith("/") else [(at, 0) for at in range(1, len(ours))]
    return any(all(map(_same, ours[one:], theirs[other:])) for one, other in starts)


def _same(ours: str, theirs: str) -> bool:
    """Either may be a pattern."""
    return (
        ours == theirs
        or fnmatchcase(theirs, ours)
        or ("*" in theirs and len(theirs) < 100 and fnmatchcase(ours, theirs))
    )


def _parts(path: str) -> list[str]:
    plain = posixpath.normpath(path.casefold().strip().replace("\\", "/"))
    return [part for part in plain.split("/") if part not in ("", ".", "..", "~")]
