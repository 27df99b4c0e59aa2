"""Follows the log's successful runs, and chooses those that one decision may draw on."""

import threading
import time
from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import merge
from itertools import islice, takewhile, zip_longest
from typing import TypeVar

from rsta.candidates.context import Context
from rsta.candidates.sources import Sources
from rsta.candidates.witnessed import with_calls
from rsta.config.file import ConfigFile
from rsta.core.authority import LOCAL
from rsta.core.errors import NotFoundError, StoreError
from rsta.core.openings import opening_words
from rsta.core.precedents import Precedent, Precedents
from rsta.core.redaction import Masks, has_mask
from rsta.core.state import State, Step
from rsta.core.values import Json, compact, digest
from rsta.store.calls import calls_of
from rsta.store.damage import DamagedRowError
from rsta.store.imports import IMPORTER
from rsta.store.log import Log
from rsta.store.successes import OutcomesMark, Success, latest_successes, outcomes_since, successes_among

WINDOW, MOST_OF_EVERYONE, MOST_OWN = 5_000, 300, 100
_OF_ANY_CATALOG = 600
_FRESH_SECONDS, _LONGEST_REST, _RESTS_PER_LOOK = 1.0, 5.0, 50
_LONGEST_VALUE, _MOST_PARAMETERS, _LONGEST_RESULT, _MOST_RESULTS = 200, 20, 4_000, 4

_NONE = Precedents()
_Key = TypeVar("_Key")

_Owner = tuple[str, str | None]
"""A caller's id and a principal's."""


@dataclass(frozen=True)
class RecordedTask:
    """Tells runs of one task, as training does: by their id where both have one, else by their first words."""

    key: str | None
    first_words: str

    @classmethod
    def of(cls, key: str | None, state: State) -> "RecordedTask":
        words = state.said[0][1].text if state.said else ""
        return cls(key, digest(opening_words(words)))

    def is_same(self, other: "RecordedTask") -> bool:
        return self.key == other.key if self.key and other.key else self.first_words == other.first_words


@dataclass(frozen=True)
class _PastRun:
    owner: _Owner
    task: RecordedTask
    tools: frozenset[str]
    for_owner: Precedent
    for_others: Precedent
    """With no argument and no result."""


class _Window:
    """The latest successes, in the groups that decisions ask for. One more costs little, however many there are."""

    def __init__(self) -> None:
        self.by_id: dict[str, Success] = {}
        self._all: list[Success] = []
        """Oldest first, as in the groups."""
        self._by_owner: dict[_Owner, list[Success]] = {}
        self._by_catalog: dict[str | None, list[Success]] = {}
        self._of_any_catalog: list[Success] | None = None

    def add(self, success: Success) -> None:
        self.by_id[success.id], self._of_any_catalog = success, None
        insort(self._all, success)
        insort(self._by_owner.setdefault(_owner(success.caller_id, success.principal_id), []), success)
        insort(self._by_catalog.setdefault(success.catalog_hash, []), success)

    def remove(self, id: str) -> None:
        success, self._of_any_catalog = self.by_id.pop(id), None
        del self._all[bisect_left(self._all, success)]
        _take_out(self._by_owner, _owner(success.caller_id, success.principal_id), success)
        _take_out(self._by_catalog, success.catalog_hash, success)

    def too_old(self) -> list[str]:
        return [one.id for one in self._all[:-WINDOW]]

    def reported_after(self, time: float) -> set[str]:
        return {one.id for one in takewhile(lambda one: one.reported_at > time, reversed(self._all))}

    def candidates(self, catalog_hash: str) -> Iterable[Success]:
        """Those that chose among these very tools, and some of all others, which may have used a few of them."""
        if self._of_any_catalog is None:
            # Catalogs take turns, so that a busy one leaves room for the others.
            groups = sorted(self._by_catalog.values(), key=lambda group: group[-1], reverse=True)
            in_turns = (one for turn in zip_longest(*map(reversed, groups)) for one in turn if one)
            self._of_any_catalog = sorted(islice(in_turns, _OF_ANY_CATALOG), reverse=True)
        others = (one for one in self._of_any_catalog if one.catalog_hash != catalog_hash)
        return merge(reversed(self._by_catalog.get(catalog_hash, [])), others, reverse=True)

    def owned(self, owner: _Owner, catalog_hash: str) -> Iterable[Success]:
        """The owner's latest, and their older ones that chose among these very tools."""
        listed = enumerate(reversed(self._by_owner.get(owner, [])))
        return (one for at, one in listed if at < MOST_OWN or one.catalog_hash == catalog_hash)


def _take_out(groups: dict[_Key, list[Success]], key: _Key, success: Success) -> None:
    del groups[key][bisect_left(groups[key], success)]
    if not groups[key]:
        del groups[key]


class PrecedentFinder:
    """Safe to share between threads. It reads a run once, when a decision first needs it."""

    def __init__(self, file: ConfigFile, log: Log, sources: Sources) -> None:
        self._is_on, self._redactor = file.config.learning.precedents, file.redactor
        self._log, self._sources, self._lock = log, sources, threading.Lock()
        self._window, self._mark, self._fresh_until = _Window(), OutcomesMark(), 0.0
        self._runs: dict[str, _PastRun | None] = {}
        self._reported: set[str] = set()
        self._read_early: set[str] = set()
        self._failure: str | None = None
        # Rankers cache what they derive by the object's identity.
        self._same_object = lru_cache(maxsize=256)(Precedents)

    def changed(self, trajectory_id: str | None = None) -> None:
        """Has the next decision see a new outcome of this trajectory, or of any, without waiting for the next look."""
        with self._lock:
            if trajectory_id is None or len(self._reported) >= WINDOW:
                self._fresh_until = 0.0
            else:
                self._reported.add(trajectory_id)

    def find(self, context: Context, trajectory_id: str = "", not_of: RecordedTask | None = None) -> Precedents:
        """Never the trajectory itself, nor a run of the task `not_of`. Raises StoreError."""
        if not self._is_on:
            return _NONE
        with self._lock:
            if self._failure and time.monotonic() < self._fresh_until:
                raise StoreError(self._failure)
            try:
                self._failure = None
                self._follow_the_log()
                return self._chosen(context, trajectory_id, not_of)
            except StoreError as error:
                # Requests must not queue behind one timeout after another.
                self._failure, self._fresh_until = str(error), time.monotonic() + _FRESH_SECONDS
                raise

    def _chosen(self, context: Context, trajectory_id: str, not_of: RecordedTask | None) -> Precedents:
        def usable(successes: Iterable[Success]) -> Iterable[_PastRun]:
            runs = (self._run(one) for one in successes if one.id != trajectory_id)
            relevant = (run for run in runs if run and any(map(context.tools.catalog.get, run.tools)))
            return (run for run in relevant if not (not_of and not_of.is_same(run.task)))

        owner = _owner(context.caller.id, context.state.principal.get("id"))
        everyone = islice(usable(self._window.candidates(context.tools.hash)), MOST_OF_EVERYONE)
        # A delegate is trusted with one step, not with the principal's other tasks.
        owned = () if context.hand_off else self._window.owned(owner, context.tools.hash)
        # A trajectory may have named its principal after the window listed it, so the run itself has the last word.
        own = (run for run in usable(owned) if run.owner == owner)
        return self._same_object(
            tuple(run.for_others for run in everyone),
            tuple(run.for_owner for run in islice(own, MOST_OWN)),
            not owner[1],
        )

    def _follow_the_log(self) -> None:
        database, started = self._log.database, time.monotonic()
        mark, reported, read_early = self._mark, self._reported, self._read_early | self._reported
        if started >= self._fresh_until:
            mark, since = outcomes_since(database, mark, WINDOW)
            # A look passes over all outcomes, so a long log gets fewer.
            rest = min(max(_FRESH_SECONDS, _RESTS_PER_LOOK * (time.monotonic() - started)), _LONGEST_REST)
            self._fresh_until = time.monotonic() + rest
            if since is None:
                self._replace(self._window.by_id, latest_successes(database, WINDOW))
            # An outcome that came and was deleted between two looks leaves no trace in the mark.
            unmarked = self._window.reported_after(self._mark.latest)
            reported, read_early = set() if since is None else since | read_early | unmarked, set()
        if reported:
            self._replace(reported, successes_among(database, reported))
        self._mark, self._reported, self._read_early = mark, set(), read_early

    def _replace(self, ids: Iterable[str], successes: Iterable[Success]) -> None:
        """Of the trajectories with these ids, only `successes` are successes now."""
        window, now = self._window, {one.id: one for one in successes}
        self._forget([id for id in {*ids, *now} if id in window.by_id and window.by_id[id] != now.get(id)])
        for success in now.values():
            if success.id not in window.by_id:
                window.add(success)
        self._forget(window.too_old())

    def _forget(self, ids: list[str]) -> None:
        for id in ids:
            self._window.remove(id)
            if self._runs.pop(id, None):
                self._same_object.cache_clear()

    def _run(self, success: Success) -> _PastRun | None:
        """None for one that is damaged, or was deleted a moment ago."""
        if success.id not in self._runs:
            try:
                self._runs[success.id] = self._read(success)
            except (DamagedRowError, NotFoundError):
                self._runs[success.id] = None
        return self._runs[success.id]

    def _read(self, success: Success) -> _PastRun:
        trajectory = self._log.trajectory(success.id, success.caller_id)
        state = trajectory.state
        if success.caller_id != IMPORTER:
            state = with_calls(trajectory, calls_of(self._log.database, success.id, time.time())).state
            if trajectory.offered is None:
                state = Context(state, self._sources.current(patient=False)).state_as_calls
        for_owner = _trimmed(Precedent.of(state.events), self._redactor.masks())
        bare = (replace(turn, steps=tuple(Step(step.object, {}) for step in turn.steps)) for turn in for_owner.turns)
        return _PastRun(
            owner=_owner(success.caller_id, state.principal.get("id")),
            task=RecordedTask.of(success.task_key, state),
            tools=frozenset(step.object for turn in for_owner.turns for step in turn.steps),
            for_owner=for_owner,
            for_others=Precedent(tuple(bare)),
        )


def _owner(caller_id: str, principal_id: Json) -> _Owner:
    return LOCAL if caller_id == IMPORTER else caller_id, None if principal_id is None else str(principal_id)


def _trimmed(precedent: Precedent, masks: Masks) -> Precedent:
    """Keeps short arguments, and a few results of calls that take none. Any other value becomes None."""
    # `redact` may have grown since the run was logged.
    hidden = masks.hide([[turn.text, [step.parameters for step in turn.steps]] for turn in precedent.turns])
    turns, results = [], 0
    for turn, (text, arguments) in zip(precedent.turns, hidden, strict=True):
        steps = []
        for step, given in zip(turn.steps, arguments, strict=True):
            result = None
            if not given and results < _MOST_RESULTS:
                result, results = masks.hide(_bounded_result(step)), results + 1
            kept = {name: _reusable(value) for name, value in islice(given.items(), _MOST_PARAMETERS)}
            steps.append(Step(step.object, kept, result))
        turns.append(replace(turn, text=text, steps=tuple(steps)))
    return Precedent(tuple(turns))


def _reusable(value: Json) -> Json:
    return None if len(compact(value)) > _LONGEST_VALUE or has_mask(value) else value


def _bounded_result(step: Step) -> Json:
    """A long text keeps its first whole lines, since half a name is a wrong name."""
    if isinstance(step.content, str) and len(step.content) > _LONGEST_RESULT:
        return step.content[:_LONGEST_RESULT].rpartition("\n")[0] or None
    return step.result if isinstance(step.content, str) or len(compact(step.result)) <= _LONGEST_RESULT else None
