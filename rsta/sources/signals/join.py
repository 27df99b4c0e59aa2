"""Finds each signal's row for a call, within the time that one decision may wait."""

import threading
import time
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field

from rsta.config.signals import Signal
from rsta.core.inventory import Candidate
from rsta.core.spelling import tidy_key
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.sources.signals.keys import keys_of
from rsta.sources.signals.sources import NO_ROW, UNAVAILABLE, Answer, Clock, SignalSource


@dataclass(slots=True)
class _Decision:
    since: float
    any_case: bool = False
    waited: float = 0.0
    answers: dict[tuple[str, str], Answer] = field(default_factory=dict)
    """By signal and key, so that all calls of a slate see one value, and a failure is not tried twice."""


class Signals:
    """Joins a service's signals to calls.

    Shared between threads. A decision runs on one, from `refresh` to `warnings`.
    """

    def __init__(
        self, declared: Mapping[str, Signal], sources: Mapping[str, SignalSource], clock: Clock = time.monotonic
    ) -> None:
        self._declared, self._sources, self._clock = declared, sources, clock
        self._retired: list[SignalSource] = []
        self._joined = {name: signal for name, signal in declared.items() if signal.by != "lookup"}
        self._threads = threading.local()

    @property
    def _decision(self) -> _Decision:
        decision: _Decision | None = getattr(self._threads, "decision", None)
        return decision or self._begin()

    def _begin(self, any_case: bool = False) -> _Decision:
        self._threads.decision = decision = _Decision(self._clock(), any_case)
        return decision

    def refresh(self, *, any_case: bool = False) -> list[str]:
        """Begins a decision, and reads the tables that have changed. Gives the warnings so far.

        With `any_case`, a key without a row is tried in upper and lower case too, which is too slow for a whole slate.
        """
        decision = self._begin(any_case)
        self._fetch({name: [] for name, signal in self._declared.items() if signal.is_table})
        decision.waited = 0.0  # the look-ups start only now, and a slow table must not make them seem down
        return self.warnings()

    def prefetch(self, calls: Iterable[tuple[Candidate, Tool]], principal: JsonObject) -> None:
        """Looks all keys up at once. Without it `for_call` takes them in turn, and fewer fit in the timeout."""
        wanted: dict[str, list[str]] = {name: [] for name, signal in self._joined.items() if not signal.is_table}
        for act, tool in calls if wanted else ():
            for name, keys in wanted.items():
                if isinstance(found := keys_of(self._declared[name], act, tool, principal), list):
                    keys += found
        self._fetch(wanted)

    def for_call(self, act: Candidate, tool: Tool, principal: JsonObject, without: Container[str] = ()) -> JsonObject:
        """By name: a row, a word from `sources` for why there is none, or a list of these if the key is a list.

        A signal that is known to have nothing on the call is left out.
        """
        if not self._joined:
            return {}
        keys = {n: keys_of(signal, act, tool, principal) for n, signal in self._joined.items() if n not in without}
        self._fetch({n: k for n, k in keys.items() if k and isinstance(k, list) and not self._declared[n].is_table})
        found: JsonObject = {}
        for name, own in keys.items():
            default = self._declared[name].default
            rows = [own] if isinstance(own, str) else [_row(self._answer(name, key), default) for key in own]
            rows = rows or [_row(Answer(), default)]
            if rows != [NO_ROW]:
                found[name] = rows if len(rows) > 1 else rows[0]
        return found

    def by_key(self, name: str, key: str) -> JsonObject | str:
        """A row, or a word from `sources` for why there is none."""
        if not self._declared[name].is_table:
            self._fetch({name: [key]})
        return _row(self._answer(name, key), self._declared[name].default)

    def _answer(self, name: str, key: str) -> Answer:
        answers = (self._answer_as_written(name, spelling) for spelling in [key, *self._other_spellings(name, key)])
        return next((answer for answer in answers if answer.row is not None or not answer.known), Answer())

    def _answer_as_written(self, name: str, key: str) -> Answer:
        decision = self._decision
        if (name, key) not in decision.answers:
            decision.answers[name, key] = self._sources[name].answer(key, decision.since)
        return decision.answers[name, key]

    def _other_spellings(self, name: str, key: str) -> list[str]:
        """A source that is asked key by key cannot compare spellings, so after a miss it gets the usual ones."""
        answer = self._answer_as_written(name, key)
        if self._declared[name].is_table or answer.row is not None or not answer.known:
            return []
        tidy = tidy_key(key)
        spellings = [tidy, tidy.upper(), tidy.lower()] if self._decision.any_case else [tidy]
        return [other for other in dict.fromkeys(spellings) if other and other != key]

    def _fetch(self, wanted: Mapping[str, list[str]]) -> None:
        self._ask(wanted)
        others = {n: [other for key in keys for other in self._other_spellings(n, key)] for n, keys in wanted.items()}
        self._ask({name: keys for name, keys in others.items() if keys})

    def _ask(self, wanted: Mapping[str, list[str]]) -> None:
        """All sources work at once, and the time spent on one counts against the timeouts of all."""
        decision = self._decision
        new = {name: [k for k in keys if (name, k) not in decision.answers] for name, keys in wanted.items()}
        started = {name: self._sources[name].request(keys, decision.since) for name, keys in new.items()}
        for name, events in started.items():
            for event in events:
                before = time.monotonic()
                done = event.wait(max(0.0, self._declared[name].timeout - decision.waited))
                decision.waited += time.monotonic() - before
                if not done:
                    self._sources[name].too_slow()
                    break
        for name, keys in new.items():
            for key in keys:
                self._answer_as_written(name, key)

    def warnings(self) -> list[str]:
        """About this thread's decision. Agents see them, so they name a signal and never quote it."""
        decision = self._decision
        found = [(name, source.warning(decision.since)) for name, source in self._sources.items()]
        found += [(name, answer.warning) for (name, _), answer in decision.answers.items()]
        return [f"The signal {name} {warning}." for name, warning in dict.fromkeys(found) if warning]

    def columns(self, name: str) -> tuple[str, ...]:
        """Empty if they are not known."""
        return (self._sources[name].columns or ()) if name in self._sources else ()

    def report(self) -> list[JsonObject]:
        """For the operator only: a reason may quote a cell. `rows` is None for a source that is asked by key."""
        return [
            {"name": name, "kind": self._declared[name].kind} | source.report()
            for name, source in self._sources.items()
        ]

    def source_of(self, name: str, signal: Signal) -> SignalSource | None:
        """The open source, if the signal is declared here in just this way."""
        return self._sources[name] if self._declared.get(name) == signal else None

    def succeed(self, before: "Signals") -> None:
        """Takes over the closing of the earlier sources. A decision may still use one, so they last one edit more."""
        for source in before._retired:
            source.close()
        self._retired = [source for name, source in before._sources.items() if self._sources.get(name) is not source]

    def close(self) -> None:
        for source in (*self._sources.values(), *self._retired):
            source.close()


def _row(answer: Answer, default: JsonObject | None) -> JsonObject | str:
    row = answer.row
    if not answer.known:
        return UNAVAILABLE
    if row is None:
        return NO_ROW if default is None else default
    return row | {name: value for name, value in default.items() if row.get(name) is None} if default else row
