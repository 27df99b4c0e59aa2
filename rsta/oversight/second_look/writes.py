"""A call in the same terms whatever its tool: what it does, to what, and with which values."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.slots import ID_TERMS
from rsta.candidates.grounding.spans import Form, form_of
from rsta.core.locks import cached_property
from rsta.core.state import only_means_dry_run
from rsta.core.text.words import name_terms, terms
from rsta.core.tools import Tool, own_name
from rsta.core.values import Json, JsonObject, flaw
from rsta.sources.tools.statements import Change, Statements, condition_of, statements_of

MOST_VALUES = 60
_LONGEST_NAME, _LONGEST_TEXT = 120, 20_000


class Action(IntEnum):
    OTHER = 0
    ADD = 1
    CHANGE = 2
    REMOVE = 3
    MOVE = 4
    SEND = 5
    SAVE = 6
    LOOK = 7
    """Opening, clicking, listing: the tool counts as a write, but agents call it just to look."""


class Sort(IntEnum):
    """What a value is."""

    ID = 0
    ADDRESS = 1
    PATH = 2
    DATE = 3
    NUMBER = 4
    NAME = 5
    TEXT = 6
    CHOICE = 7
    CELL = 8


@lru_cache(maxsize=20_000)
def stems(words: str) -> frozenset[str]:
    return frozenset(name_terms(words))


_VERBS = {
    Action.LOOK: "open load connect navigate click switch select login get list read show search find describe "
    "scan query extract count",
    Action.ADD: "add create insert append prepend register make duplicate copy clone upload reserve",
    Action.CHANGE: "update edit set modify patch replace change write put overwrite alter assign enable disable "
    "deactivate activate close resolve apply fix populate",
    Action.REMOVE: "delete del remove drop clear purge erase destroy wipe truncate cancel revoke discard prune flush "
    "terminate forget trash rid",
    Action.MOVE: "move rename archive relocate",
    Action.SEND: "send forward reply publish notify invite share submit pay refund transfer buy push deploy",
    Action.SAVE: "save commit export",
}
_NOUNS_TOO = {
    Action.ADD: "new book schedule import log record post",
    Action.CHANGE: "mark tag label flag format sort merge reset",
    Action.SEND: "email mail message charge order purchase",
}
_TIERS = [{t: action for action, words in tier.items() for t in stems(words)} for tier in (_VERBS, _NOUNS_TOO)]
ACTION_OF = _TIERS[1] | _TIERS[0]
"""By term, the action that it names."""
ACTION_OF_VERB = _TIERS[0]
"""The same, without the terms that are often nouns."""
_SQL_ACTIONS = {"insert": Action.ADD, "create": Action.ADD, "delete": Action.REMOVE, "drop": Action.REMOVE}
_SWITCHES = ("action", "operation", "op", "method", "mode", "command")
_FILTERS = stems("where filter conditions criteria match selector key")
_PLACES = stems("path file filename filepath folder directory dir")
INDEX = stems("index idx")
OLD_TEXT = stems("old find search")
_VERSIONS = stems("etag revision hash checksum if")
"""They guard against a lost update, and name no record."""
_WHERE = stems("where condition")
_NEW = stems("new output destination dest")
_CONTENT = stems("content text body message description comment note html markdown source code")
PAYLOAD = stems("content contents text body value data rows fields item source html markdown")
"""Parameters that hold what is written."""
_FORMS = {Form.EMAIL: Sort.ADDRESS, Form.URL: Sort.ADDRESS, Form.PATH: Sort.PATH, Form.DATE: Sort.DATE}
_CELLS = re.compile(r"(?:.{1,40}!)?\$?[A-Z]{1,2}\$?\d{1,5}(?::\$?[A-Z]{1,2}\$?\d{1,5})?")
_CELL_KEYS = stems("cell range at start end anchor ref refers panes")
_CODE = re.compile(r"(?=.*\d)[\w-]+")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d")


@dataclass(frozen=True)
class Value:
    """A text or number at any depth of the arguments, or a literal of their SQL."""

    parameter: str
    key: str
    """The innermost name that it stands under."""
    text: str
    sort: Sort
    picks: bool
    """It says which thing the call acts on."""

    @cached_property
    def folded(self) -> str:
        return self.text.casefold().lstrip("#")

    @property
    def names(self) -> bool:
        """Whether it may stand for a record, even if not for the one that is changed: an assignee, a folder, a line."""
        is_index = self.sort == Sort.NUMBER and not INDEX.isdisjoint(stems(self.key))
        is_line = self.sort == Sort.TEXT and "\n" not in self.text and not OLD_TEXT.isdisjoint(stems(self.key))
        is_name = self.sort in (Sort.ID, Sort.NAME, Sort.PATH, Sort.ADDRESS) and _VERSIONS.isdisjoint(stems(self.key))
        return is_index or is_line or (is_name and self.key != "table")

    @cached_property
    def name(self) -> str:
        """As a person or a listing would give it: of a path, the last part."""
        return self.folded.rstrip("/").rpartition("/")[2] if self.sort == Sort.PATH else self.folded


@dataclass(frozen=True)
class WriteCall:
    """A call that may change something."""

    tool: Tool
    arguments: JsonObject

    @cached_property
    def sql(self) -> Statements | None:
        return statements_of(self.tool, self.arguments)

    @cached_property
    def only_reads(self) -> bool:
        return self.sql.effect == "read" if self.sql and self.sql.understood else self.tool.effect == "read"

    @property
    def is_trial(self) -> bool:
        """A dry run; or a preview, as many tools give until they are told to confirm."""
        flagged = any(given is True and only_means_dry_run(name) for name, given in self.arguments.items())
        return flagged or self.arguments.get("confirm") is False

    @cached_property
    def irreversible(self) -> bool:
        return (self.sql.effect if self.sql and self.sql.understood else self.tool.effect) == "destructive"

    @cached_property
    def action(self) -> Action:
        if self.sql and self.sql.changes:
            return max(_SQL_ACTIONS.get(change.verb, Action.CHANGE) for change in self.sql.changes)
        switched = (term for name in _SWITCHES for term in name_terms(str(self.arguments.get(name, ""))[:30])[:1])
        return next((_TIERS[0][term] for term in switched if term in _TIERS[0]), None) or _action_of(self.tool)

    @cached_property
    def words(self) -> frozenset[str]:
        """The terms of its tool's name; of SQL, those of its verbs and tables."""
        if self.sql and self.sql.changes:
            return stems(" ".join(word for change in self.sql.changes for word in (change.verb, *change.tables)))
        return frozenset(terms(own_name(self.tool.name)))

    @cached_property
    def is_open_ended(self) -> bool:
        """It picks rows by a range, a pattern or another query."""
        changes = self.sql.changes if self.sql else self._conditions.values()
        return any(change.open_ended for change in changes)

    @cached_property
    def _conditions(self) -> dict[str, Change]:
        """By parameter, those that a tool takes as a piece of SQL."""
        texts = {name: text for name, text in self.arguments.items() if isinstance(text, str) and stems(name) & _WHERE}
        return {name: found for name, text in texts.items() if (found := condition_of(text))}

    @cached_property
    def values(self) -> list[Value]:
        return list(dict.fromkeys(islice(self._values(), MOST_VALUES)))

    @cached_property
    def targets(self) -> list[Value]:
        return [value for value in self.values if value.picks and value.text]

    @property
    def main_target(self) -> Value:
        """The record itself, not the calendar or the folder that it is in. There must be a target."""
        return next((value for value in reversed(self.targets) if value.sort == Sort.ID), self.targets[-1])

    def filters_by(self, value: Value) -> bool:
        """Whether the call hits every record that has this value."""
        return bool(self.sql or stems(value.parameter) & _FILTERS)

    def _values(self) -> Iterator[Value]:
        declared = {parameter.name: parameter for parameter in self.tool.parameters}
        for name, given in self.arguments.items():
            if self.sql and name == self.sql.parameter:
                for change in self.sql.changes:
                    yield from (Value(name, "table", t, Sort.NAME, change.verb == "drop") for t in change.tables)
                    yield from (Value(name, key, text, _sort(key, text), True) for key, text in change.picks)
                    yield from (Value(name, key, text, _sort(key, text), False) for key, text in change.sets)
            elif name in self._conditions:
                yield from (
                    Value(name, key, text, _sort(key, text), True) for key, text in self._conditions[name].picks
                )
            elif name in _SWITCHES or ((known := declared.get(name)) and (known.choices or known.default == given)):
                yield from (Value(name, key, text, Sort.CHOICE, False) for key, text, _ in _leaves(given, name, False))
            else:
                for key, text, filters in _leaves(_unpacked(given), name, False):
                    sort, is_content = _sort(key, text), key != name and bool(stems(name) & PAYLOAD)
                    picks = self._picks(key, sort, filters) and (sort == Sort.ID or not is_content)
                    yield Value(name, key, text, sort, picks)

    def _picks(self, key: str, sort: Sort, filters: bool) -> bool:
        own = stems(key)
        if sort in (Sort.TEXT, Sort.CHOICE, Sort.CELL) or own & (_NEW | _VERSIONS):
            return False
        names_it = self.action in (Action.CHANGE, Action.MOVE) and sort == Sort.NAME and not own & PAYLOAD
        names_it = names_it or (self.action == Action.MOVE and sort == Sort.NAME)
        return filters or names_it or self.action == Action.REMOVE or sort in (Sort.ID, Sort.PATH, Sort.ADDRESS)


@lru_cache(maxsize=20_000)
def _action_of(tool: Tool) -> Action:
    named, told = name_terms(own_name(tool.name)[:200]), terms(tool.description[:40])[:1]
    searches = ((named, _TIERS[0]), (told, ACTION_OF), (named, _TIERS[1]))
    actions = [known[term] for found, known in searches for term in found if term in known]
    if actions[:1] == [Action.LOOK]:  # as in search_and_replace, or an open_ticket that "creates" one
        joined = named[named.index("and") :] if "and" in named else ()
        actions = [_TIERS[0][term] for term in (*joined, *told) if term in _TIERS[0]] or actions
    return actions[0] if actions else Action.OTHER


def _unpacked(given: Json) -> Json:
    """Some tools take a list or an object as JSON text, or several addresses in one text."""
    if isinstance(given, str) and "@" in given and len(given) < 1_000:
        listed = [part.strip() for part in re.split("[,;]", given)]
        return listed if len(listed) > 1 and all(form_of(part) == Form.EMAIL for part in listed) else _parsed(given)
    return _parsed(given)


def _parsed(given: Json) -> Json:
    if isinstance(given, str) and given[:1] in ("[", "{") and "\n" not in given and len(given) < _LONGEST_TEXT:
        with suppress(ValueError, RecursionError):
            return given if flaw(parsed := json.loads(given)) else parsed
    return given


def _leaves(node: Json, key: str, filters: bool) -> Iterator[tuple[str, str, bool]]:
    """Each text and number with its key, and whether it stands in a filter."""
    filters = filters or not _FILTERS.isdisjoint(name_terms(key[:60]))
    if isinstance(node, dict):
        for name, inner in node.items():
            yield from _leaves(inner, name, filters)
    elif isinstance(node, list):
        for inner in node:
            yield from _leaves(inner, key, filters)
    elif node is not None and not isinstance(node, bool):
        yield key[:60], identity(node)[:_LONGEST_TEXT], filters


def _sort(key: str, text: str) -> Sort:
    own = stems(key)
    if len(text) > _LONGEST_NAME or "\n" in text or (own & _CONTENT and " " in text and not own & ID_TERMS):
        return Sort.TEXT
    if _MOMENT.match(text):
        return Sort.DATE
    if own & _CELL_KEYS and _CELLS.fullmatch(text):
        return Sort.CELL
    form = form_of(text)
    if form in _FORMS or own & _PLACES:
        return _FORMS.get(form, Sort.PATH)
    if own & ID_TERMS or (form == Form.CODE and _CODE.fullmatch(text)):
        return Sort.ID
    return Sort.NUMBER if form == Form.NUMBER else Sort.TEXT if text.count(" ") > 6 else Sort.NAME
