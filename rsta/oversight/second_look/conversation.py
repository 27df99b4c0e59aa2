"""What a write is held against: the principal's words, the calls so far, and the lists that they returned."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rsta.core.locks import cached_property
from rsta.core.state import State, Step, Utterance
from rsta.core.text.clauses import bounded
from rsta.core.tools import Tool
from rsta.core.values import compact
from rsta.oversight.second_look.listings import Row, holds, listings_of, record_of, words_of
from rsta.oversight.second_look.writes import Sort, Value, WriteCall

MOST_TURNS, MOST_CALLS = 8, 40
"""The latest turns and calls that are weighed. A value's source is looked for in all of them."""
_LISTINGS, _LONGEST_RESULT = 12, 200_000
_REFUSED = re.compile(
    r"\b(?:not (?:found|valid|provided|allowed|exist)|invalid|missing|no such|must be|cannot|could not|unable to)\b"
)
_FIRST_WORD = re.compile(r"\w+")
_SPACES = re.compile(r"\s{2,}")
_NOTHING = re.compile(r"\W*(?:null|none|no \w+(?: \w+)?(?: found)?)?\W*")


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
        return [(at, plain(words.text)) for at, words in self.state.recent_turns(MOST_TURNS) if words.text]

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
        return frozenset().union(*(words_of(text) for _, text in self.turns))

    @cached_property
    def offered(self) -> str:
        """What the agent said before the principal's latest words, which may be their answer to it."""
        spoke = self.turns[-1][0] if self.turns else 0
        before = (e for e in self.state.events[max(spoke - 2, 0) : spoke] if isinstance(e, Utterance))
        return "\n".join(plain(words.text) for words in before if words.speaker == "agent")

    @cached_property
    def all_calls(self) -> list[MadeCall]:
        return [
            MadeCall(at, step, _write_of(self.tool(step.object) or _unknown(step.object), step))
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
        return frozenset().union(*(words_of(call.result) for call in self.reads[-_LISTINGS:]))

    def listings(self, value: Value) -> Iterator[list[Row]]:
        """The latest lists that may have the value, the newest first. Records read one by one make one too."""
        reads = self.reads[-_LISTINGS:]
        sign = "" if value.sort == Sort.NUMBER else _FIRST_WORD.findall(f"{value.name} _")[0]
        for call in (call for call in reversed(reads) if sign in call.result or sign in call.given):
            yield from listings_of(call.step)
            alike = {other.given: other for other in reads if other.step.object == call.step.object}
            if len(alike) > 1 and not call.write.sql:
                yield [record_of(other.step) for other in alike.values()]

    def was_shown(self, value: str) -> bool:
        """Whether a result gave it before the agent did. An echo of the agent's own value shows nothing."""
        for call in self.all_calls:
            if holds(call.given, value):
                return False
            if holds(call.result, value):
                return True
        return False


@lru_cache(maxsize=512)
def _write_of(tool: Tool, step: Step) -> WriteCall:
    return WriteCall(tool, step.parameters)


@lru_cache(maxsize=1_024)
def _unknown(name: str) -> Tool:
    return Tool(name, "", "read", {})


@lru_cache(maxsize=512)
def plain(text: str) -> str:
    """In lower case, and without runs of spaces, on which the patterns would take quadratic time."""
    return _SPACES.sub(lambda run: "\n" if "\n" in run[0] else " ", bounded(text)).casefold().replace("’", "'")


@lru_cache(maxsize=512)
def _texts(step: Step) -> tuple[str, str]:
    """The result and the arguments in lower case. A line break that JSON spelt out would join two words."""
    result = "" if step.result is None else step.content if isinstance(step.content, str) else compact(step.content)
    texts = (result[:_LONGEST_RESULT], compact(step.parameters)[:_LONGEST_RESULT])
    result, given = (text.casefold().replace("\\n", "\n").replace("\\t", "\t") for text in texts)
    return result, given
