"""What a write is held against: the principal's words, the calls so far, and the lists that they returned."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from rsta.candidates.grounding.facts import identity
from rsta.core.locks import cached_property
from rsta.core.state import State, Step, Utterance
from rsta.core.text.clauses import bounded
from rsta.core.text.results import read_structure, structure_of
from rsta.core.text.words import term_set, terms
from rsta.core.tools import Tool
from rsta.core.values import Json, compact
from rsta.oversight.history import named_values
from rsta.oversight.second_look.writes import WriteCall

MOST_TURNS, MOST_CALLS = 8, 40
"""The latest turns and calls that are weighed. A value's source is looked for in all of them."""
_LISTINGS, _MOST_ROWS, _MOST_CELLS, _LONGEST_RESULT = 12, 200, 60, 200_000
_REFUSED = re.compile(
    r"\b(?:not (?:found|valid|provided|allowed|exist)|invalid|missing|no such|must be|cannot|could not|unable to)\b"
)
_SPACES = re.compile(r"\s{2,}")
_NOTHING = re.compile(r"\W*(?:null|none|no \w+(?: \w+)?(?: found)?)?\W*")


def holds(text: str, value: str) -> bool:
    """Whether the value stands in the text, and not as part of a longer word or number."""
    at = text.find(value) if value else -1
    for _ in range(200):
        if at < 0:
            break
        before, after = text[max(at - 1, 0) : at], text[at + len(value) : at + len(value) + 1]
        if not (before.isascii() and before.isalnum()) and not (after.isascii() and after.isalnum()):
            return True
        at = text.find(value, at + 1)
    return False


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """One entry of a list in a result."""

    cells: tuple[tuple[str, str], ...]
    """Its keys, and its values in lower case."""
    terms: frozenset[str]


@dataclass(frozen=True)
class MadeCall:
    """A call that has been made."""

    position: int
    step: Step
    write: WriteCall

    @property
    def result(self) -> str:
        return _texts(self.step)[0]

    @property
    def given(self) -> str:
        return _texts(self.step)[1]

    @cached_property
    def failed(self) -> bool:
        """Many servers refuse a call in plain words, with no error flag."""
        return self.step.failed or (len(self.result) < 200 and bool(_REFUSED.search(self.result)))

    @cached_property
    def is_empty(self) -> bool:
        return len(self.result) < 60 and bool(_NOTHING.fullmatch(self.result))

    @property
    def wrote(self) -> bool:
        return not (self.write.only_reads or self.failed or self.write.is_trial)

    @property
    def showed(self) -> bool:
        return self.write.only_reads and not (self.failed or self.is_empty)


@dataclass(frozen=True)
class Conversation:
    """A trajectory up to a write. `tool` finds a tool by its name."""

    state: State
    tool: Callable[[str], Tool | None]

    @cached_property
    def turns(self) -> list[tuple[int, str]]:
        """The principal's first and latest words with their positions. Behind passthrough there may be none."""
        return [(at, _plain(words.text)) for at, words in self.state.recent_turns(MOST_TURNS) if words.text]

    @property
    def latest(self) -> str:
        return self.turns[-1][1] if self.turns else ""

    @cached_property
    def open_turns(self) -> list[str]:
        """The turns that no write has served yet, the latest one always among them."""
        spoke = self.turns[-1][0] if self.turns else 0
        served = max((call.position for call in self.calls if call.wrote and call.position < spoke), default=-1)
        return [text for at, text in self.turns if at > served]

    @cached_property
    def request(self) -> str:
        return "\n".join(self.open_turns)

    @cached_property
    def said(self) -> str:
        """All that the principal and the system have said, and the principal's profile."""
        spoken = (e.text for e in self.state.events if isinstance(e, Utterance) and e.speaker != "agent")
        return "\n".join([*(text[:_LONGEST_RESULT] for text in spoken), compact(self.state.principal)]).casefold()

    @cached_property
    def said_terms(self) -> frozenset[str]:
        return frozenset().union(*(term_set(text) for _, text in self.turns))

    @cached_property
    def offered(self) -> str:
        """What the agent said before the principal's latest words, which may be their answer to it."""
        spoke = self.turns[-1][0] if self.turns else 0
        before = (e for e in self.state.events[max(spoke - 2, 0) : spoke] if isinstance(e, Utterance))
        return "\n".join(_plain(words.text) for words in before if words.speaker == "agent")

    @cached_property
    def all_calls(self) -> list[MadeCall]:
        return [
            MadeCall(at, step, WriteCall(self.tool(step.object) or _unknown(step.object), step.parameters))
            for at, step in self.state.steps
        ]

    @cached_property
    def calls(self) -> list[MadeCall]:
        return self.all_calls[-MOST_CALLS:]

    @cached_property
    def reads(self) -> list[MadeCall]:
        return [call for call in self.calls if call.showed]

    @cached_property
    def writes(self) -> list[MadeCall]:
        return [call for call in self.calls if call.wrote]

    @cached_property
    def shown_terms(self) -> frozenset[str]:
        return frozenset().union(*(term_set(call.result[:4_000]) for call in self.reads[-_LISTINGS:]))

    @cached_property
    def listings(self) -> list[list[Row]]:
        """The lists in the latest results, the newest first."""
        return [rows for call in reversed(self.reads[-_LISTINGS:]) for rows in _listings(call.step)]

    def was_shown(self, value: str) -> bool:
        """Whether a result gave it before the agent did. An echo of the agent's own value shows nothing."""
        for call in self.all_calls:
            if holds(call.given, value):
                return False
            if holds(call.result, value):
                return True
        return False


@lru_cache(maxsize=1_024)
def _unknown(name: str) -> Tool:
    return Tool(name, "", "read", {})


def _plain(text: str) -> str:
    """In lower case, and without runs of spaces, on which the patterns would take quadratic time."""
    return _SPACES.sub(lambda run: "\n" if "\n" in run[0] else " ", bounded(text)).casefold().replace("’", "'")


@lru_cache(maxsize=512)
def _texts(step: Step) -> tuple[str, str]:
    """The result and the arguments in lower case. A line break that JSON spelt out would join two words."""
    result = "" if step.result is None else step.content if isinstance(step.content, str) else compact(step.content)
    texts = (result[:_LONGEST_RESULT], compact(step.parameters)[:_LONGEST_RESULT])
    result, given = (text.casefold().replace("\\n", "\n").replace("\\t", "\t") for text in texts)
    return result, given


@lru_cache(maxsize=512)
def _listings(step: Step) -> list[list[Row]]:
    return list(islice(_lists(structure_of(step), "", 0), 20))


def _lists(node: Json, key: str, depth: int) -> Iterator[list[Row]]:
    if isinstance(node, str) and "\n" in node and depth == 1:  # many servers wrap their text in an object
        node = read_structure(node)
    if depth > 5 or not isinstance(node, dict | list):
        return
    entries = list(islice(node.items() if isinstance(node, dict) else ((key, one) for one in node), _MOST_ROWS))
    for name, inner in entries[:30]:
        yield from _lists(inner, name, depth + 1)
    if len(entries) > 1 and isinstance(node, list):
        yield [_row(entry, key) for _, entry in entries]
    elif len(entries) > 1 and all(isinstance(entry, dict) for _, entry in entries):
        yield [_row({"id": name, "": entry}, key) for name, entry in entries]


def _row(entry: Json, key: str) -> Row:
    found = islice(named_values(entry, key), _MOST_CELLS)
    cells = tuple((name, identity(value)[:300].casefold()) for name, value in found)
    return Row(cells, frozenset(term for _, text in cells for term in terms(text)))
