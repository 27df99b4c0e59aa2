"""Finds the trajectories behind a figure: by words, date, outcome, interruption, and where they went wrong."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from rsta.core.utility import Weights
from rsta.learning.diagnose.attribution.logged import verdicts_on, went_wrong
from rsta.learning.diagnose.trends import modes_of
from rsta.store.browsing import Listed, Selection, interruptions, newest
from rsta.store.endings import Ending, endings
from rsta.store.history import Heading
from rsta.store.log import Log

OutcomeKind: TypeAlias = Literal["", "success", "failed", "violation", "wrong", "known", "none"]
InterruptionKind: TypeAlias = Literal["", "question", "request", "any"]

_OUTCOMES: dict[OutcomeKind, Callable[[Ending], bool]] = {
    "": lambda ending: True,
    "success": lambda ending: ending.success is True,
    "failed": lambda ending: ending.success is False,
    "violation": lambda ending: ending.violations > 0,
    "wrong": went_wrong,
    "known": lambda ending: ending.success is not None,
    "none": lambda ending: ending.success is None,
}
_NO_ENDING = Ending(None, None, 0.0, frozenset())
_FIRST_BATCH, _LARGEST_BATCH = 64, 512


@dataclass(frozen=True)
class Filter:
    """What a trajectory must match. An empty part matches every one."""

    selection: Selection = field(default_factory=Selection)
    outcome: OutcomeKind = ""
    asked: InterruptionKind = ""
    stage: str = ""
    failure_mode: str = ""

    @property
    def is_only_a_period(self) -> bool:
        return self == Filter(Selection(since=self.selection.since, until=self.selection.until))


class Found(NamedTuple):
    """One page of a search, newest first."""

    trajectories: list[tuple[Listed, Ending]]
    stopped_at: Listed | None
    """The search goes on after this one. None if it came to the end."""


def search(log: Log, weights: Weights, wanted: Filter, after: str, most: int, seconds: float) -> Found:
    """Outcomes and verdicts are derived and have no index, so it looks for only so many seconds at a time."""
    deadline, last = time.monotonic() + seconds, None
    found: list[tuple[Listed, Ending]] = []
    for listed, ending in _examined(log, weights, wanted, after):
        if last and ((ending and len(found) == most) or time.monotonic() > deadline):
            return Found(found, last)
        if ending:
            found.append((listed, ending))
        last = listed
    return Found(found, None)


def _examined(log: Log, weights: Weights, wanted: Filter, after: str) -> Iterator[tuple[Listed, Ending | None]]:
    """Each trajectory in turn, with its ending if it matches and None if it does not."""
    size = _FIRST_BATCH
    while batch := newest(log.database, wanted.selection, size, after):
        ids = [listed.id for listed, _ in batch]
        ended = endings(log.database, weights, ids)
        asked = interruptions(log.database, ids) if wanted.asked else {}
        for listed, has_the_words in batch:
            ending = ended.get(listed.id, _NO_ENDING)
            questions, requests = asked.get(listed.id, (0, 0))
            was_asked = {"": True, "question": questions, "request": requests, "any": questions + requests}
            matches = has_the_words and was_asked[wanted.asked] and _OUTCOMES[wanted.outcome](ending)
            yield listed, ending if matches and _has_the_verdict(log, listed, ending, wanted) else None
        if len(batch) < size:
            return
        after, size = ids[-1], min(2 * size, _LARGEST_BATCH)


def _has_the_verdict(log: Log, listed: Listed, ending: Ending, wanted: Filter) -> bool:
    if not (wanted.stage or wanted.failure_mode):
        return True
    headings = [Heading(listed.id, listed.created_at, None)] if went_wrong(ending) else []
    return any(
        wanted.stage in ("", verdict.stage) and wanted.failure_mode in ("", *modes_of(verdict))
        for verdict in (list(verdicts_on(log, headings, {listed.id: ending}, None)) if headings else ())
    )
