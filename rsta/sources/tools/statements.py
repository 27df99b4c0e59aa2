"""Says what a call does if it runs SQL. One tool may count rows or drop a table, so only the statement tells."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Effect, Tool
from rsta.core.values import JsonObject

if TYPE_CHECKING:
    from sqlglot import exp

Verb: TypeAlias = Literal["insert", "create", "alter", "update", "delete", "drop", "unknown"]
Pairs: TypeAlias = tuple[tuple[str, str], ...]

LONGEST = 20_000
"""Characters of SQL that are parsed. Anything longer counts as an unknown change."""
_DIALECTS = (None, "mysql", "duckdb", "tsql")
_PARAMETERS = frozenset(name_terms("sql query queries statement command script"))
_DATABASES = term_set("sql database db sqlite postgres postgresql mysql mariadb mssql duckdb snowflake bigquery")
_LOOKS = re.compile(r"\s*(?:show|explain(?!.{0,40}analy[sz]e)|describe|summarize)\b[^;]*;?\s*\Z", re.I | re.S)
_KEYWORD = re.compile(
    r"\b(?:select|insert|replace|update|delete|drop|truncate|alter|create|merge|copy|grant|revoke|call|exec|execute"
    r"|show|explain|describe|summarize|pragma|vacuum|attach|from)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Change:
    """What one statement, or one part of it, changes."""

    verb: Verb
    tables: tuple[str, ...] = ()
    """With "*" if it drops a schema or a database."""
    picks: Pairs = ()
    """The columns and values by which it selects rows."""
    sets: Pairs = ()
    """The columns and values that it writes."""
    whole: bool = False
    """It changes or removes every row."""
    open_ended: bool = False
    """It selects rows by a range, a pattern or another query."""


@dataclass(frozen=True, slots=True)
class Statements:
    """The SQL of a call."""

    parameter: str
    text: str
    changes: tuple[Change, ...]
    """Empty if it only reads, as far as its text shows: a function that it calls may still write."""

    @property
    def effect(self) -> Effect:
        if any(change.whole or change.verb in ("delete", "drop") for change in self.changes):
            return "destructive"
        return "write" if self.changes else "read"

    @property
    def understood(self) -> bool:
        return all(change.verb != "unknown" for change in self.changes)


def statements_of(tool: Tool, arguments: JsonObject) -> Statements | None:
    """None unless the call runs SQL."""
    for name in _sql_parameters(tool):
        given = arguments.get(name)
        text = ";\n".join(map(str, given)) if isinstance(given, list) else given
        if isinstance(text, str) and (len(text) > LONGEST or _KEYWORD.search(text)):
            return Statements(name, text, _changes(text) if len(text) <= LONGEST else (Change("unknown"),))
    return None


def condition_of(text: str) -> Change | None:
    """What a bare condition picks, as some tools take one beside a table's name. None if the text is none."""
    found = _changes(f"DELETE FROM t WHERE {text}") if len(text) <= LONGEST else ()
    return found[0] if len(found) == 1 and found[0].picks else None


def effect_of(tool: Tool, arguments: JsonObject) -> Effect:
    """The tool's effect, or its statement's if that is graver. A statement never makes a tool count as harmless."""
    found = statements_of(tool, arguments) if tool.effect != "destructive" else None
    if found is None or found.effect == "read" or (not found.understood and found.effect == "write"):
        return tool.effect
    return found.effect


def runs_sql(tool: Tool) -> bool:
    """Whether it takes a statement, as far as its definition tells."""
    return bool(_sql_parameters(tool))


@lru_cache(maxsize=20_000)
def _sql_parameters(tool: Tool) -> tuple[str, ...]:
    named = [p for p in tool.parameters[:50] if p.type in ("string", "array", "any")]
    named = [p for p in named if not _PARAMETERS.isdisjoint(name_terms(p.name))]
    about = " ".join([tool.name, tool.description[:400], *(f"{p.name} {p.description[:200]}" for p in named)])
    return tuple(p.name for p in named) if named and not _DATABASES.isdisjoint(term_set(about)) else ()


@lru_cache(maxsize=1_024)
def _changes(text: str) -> tuple[Change, ...]:
    if _LOOKS.match(text):
        return ()
    import sqlglot  # late, since most services run no SQL

    logging.getLogger("sqlglot").setLevel(logging.ERROR)  # its warnings quote the statement
    for dialect in _DIALECTS:
        try:
            trees = sqlglot.parse(text, read=dialect)
            return tuple(change for tree in trees if tree for change in _changes_in(tree))
        except Exception:  # beside its own errors, the parser may fail on deep nesting or on odd input
            continue
    return (Change("unknown"),)


def _changes_in(tree: "exp.Expr") -> Iterator[Change]:
    from sqlglot import exp

    writing = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Drop, exp.TruncateTable, exp.Alter, exp.Create)
    # A query may hold a write, as in WITH gone AS (DELETE ...) SELECT.
    found = [node for node in tree.find_all(*writing, exp.Into) if not node.find_ancestor(exp.Merge, exp.Alter)]
    yield from map(_change, found)
    harmless = (exp.Query, exp.Describe, exp.Show, exp.Transaction, exp.Commit, exp.Rollback, exp.Use, exp.Semicolon)
    inspects = isinstance(tree, exp.Pragma) and not tree.find(exp.EQ)
    if not (found or inspects or isinstance(tree, harmless)):
        yield Change("unknown")


def _change(node: "exp.Expr") -> Change:
    from sqlglot import exp

    subjects = [node.this, *(node.args.get("tables") or ())] if not isinstance(node, exp.TruncateTable) else [node]
    named = (table for one in subjects if isinstance(one, exp.Expr) for table in one.find_all(exp.Table))
    tables = tuple(dict.fromkeys(table.name or table.db for table in named))
    if not tables or (isinstance(node, exp.Delete) and not node.this):
        return Change("unknown")
    if isinstance(node, exp.Update | exp.Delete):
        where = node.args.get("where")
        loose = (exp.Like, exp.ILike, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NEQ, exp.Between, exp.Not, exp.Is, exp.Or)
        return Change(
            "update" if isinstance(node, exp.Update) else "delete",
            tables,
            picks=tuple(_pairs(where)) if where else (),
            sets=tuple(pair for one in node.expressions for pair in _pairs(one)),
            whole=not (where and where.find(exp.Column)),
            open_ended=bool(where and where.find(*loose, exp.Select)),
        )
    if isinstance(node, exp.Insert):
        columns = [column.name for column in node.this.expressions]
        rows = node.expression.expressions if isinstance(node.expression, exp.Values) else ()
        cells = (pair for row in rows[:20] for pair in zip([*columns, *[""] * 50], row.expressions, strict=False))
        return Change("insert", tables, sets=tuple((name, c.name) for name, c in cells if isinstance(c, exp.Literal)))
    replaces = node.args.get("replace") and node.args.get("kind") == "TABLE"
    if isinstance(node, exp.Drop | exp.TruncateTable) or replaces:
        holds_tables = node.args.get("kind") in ("SCHEMA", "DATABASE")
        return Change("drop", (*tables, "*") if holds_tables else tables, whole=True)
    if isinstance(node, exp.Alter):
        dropped = tuple(("column", one.name) for drop in node.find_all(exp.Drop) for one in drop.find_all(exp.Column))
        return Change("drop" if node.find(exp.Drop) else "alter", tables, picks=dropped)
    if isinstance(node, exp.Merge):
        deletes = any(when.args["then"].sql().upper().startswith("DELETE") for when in node.find_all(exp.When))
        return Change("delete" if deletes else "update", tables, open_ended=True)
    return Change("create", tables)


def _pairs(clause: "exp.Expr") -> Iterator[tuple[str, str]]:
    """Each literal, with the column that it is compared with or given to."""
    from sqlglot import exp

    for literal in clause.find_all(exp.Literal, bfs=False):
        comparison = literal.find_ancestor(exp.Predicate)
        column = comparison.find(exp.Column) if comparison else None
        yield column.name if column else "", literal.name.strip("%")
