"""The log in the compact form that training keeps in memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from rsta.core.openings import opening_of, opening_words
from rsta.core.slates import CALLING_MODES
from rsta.core.state import Utterance
from rsta.core.utility import Weights
from rsta.core.values import digest
from rsta.learning.train.holds import Hold, holds_in
from rsta.learning.train.labels import TakenStep, moves_of
from rsta.learning.train.logged_tools import LoggedTools
from rsta.learning.train.wordings import numbered, wording_of
from rsta.learning.train.writes import Calls, calls_in
from rsta.rankers.learned.conditions import Fields
from rsta.rankers.learned.features import DecisionFeatures, action_of
from rsta.rankers.learned.harm import LearnedCheck, latest_verdicts
from rsta.rankers.learned.tables import Row
from rsta.store.endings import Ending, endings
from rsta.store.history import Heading, Recorded, headings, recorded
from rsta.store.log import Log

Progress: TypeAlias = Callable[[str, int, int], None]
"""What is being done, how much of it is, and how much there is."""

MOST_STEPS = 200_000
"""Only the newest are learned from, which bounds time and memory."""
LEAST_TASKS = 10
_MOST_WEIGHT = 5.0
_UNKNOWN = Ending(None, None, 0.0, frozenset())


@dataclass(frozen=True, slots=True)
class Sample:
    """One step that was taken, as the features that the value model trains on."""

    state: Row
    step: Row
    mishap: bool | None
    selection: float
    """How many like steps this one stands for: above 1 if exploration drew it."""
    ran: bool
    """False for a call that went wrong or only waits, which therefore gets no credit for the end."""
    advised: bool
    """It was the best step by the model that served, or at least that step's call with other arguments."""
    position: int
    """How many calls came before it."""


@dataclass(slots=True)
class Episode:
    """One logged trajectory, reduced to its ending and its samples."""

    heading: Heading
    task: str
    ending: Ending
    samples: list[Sample]
    decisions: int
    explored: bool
    calls: Calls
    """Empty without an outcome."""
    holds: Sequence[Hold] = ()
    wording: int | None = None
    """Shared by those whose requests are worded alike."""
    opening: str | None = None
    key: str = field(init=False)
    """Changes with its utility, as when an outcome arrives, since that is news to a model trained before."""

    def __post_init__(self) -> None:
        utility = None if self.ending.utility is None else round(self.ending.utility, 6)
        self.key = digest(f"{self.heading.id} {utility}")[:10]


def read_episodes(
    log: Log, tools: LoggedTools, weights: Weights, risk_signals: Mapping[str, bool], now: float, progress: Progress
) -> list[Episode]:
    """Newest first."""
    ended = endings(log.database, weights)
    listed, episodes, steps = headings(log), [], 0
    wordings: dict[str, frozenset[str]] = {}
    for done, record in enumerate(recorded(log, listed, now)):
        progress("Reading trajectories", done, len(listed))
        ending = ended.get(record.heading.id, _UNKNOWN)
        moves = list(moves_of(record, ending.taken))
        samples = [_sample(move, risk_signals) for move in moves]
        calls = Calls() if ending.success is None else calls_in(record, moves, tools)
        explored = any(decision.policy.lead_chances for decision in record.decisions)
        delegated = any(step.delegate for decision in record.decisions for step in decision.ranking.inventory)
        if samples or calls.writes or ((explored or delegated) and ending.utility is not None):
            heading, task, holds = record.heading, task_of(record), holds_in(record)
            episodes.append(Episode(heading, task, ending, samples, len(record.decisions), explored, calls, holds))
            episodes[-1].opening = opening_of([*record.events, *filter(None, (call.step for call in record.calls))])
            wordings[heading.id] = wording_of(record)
        if (steps := steps + len(samples)) >= MOST_STEPS:
            break
    for episode, number in zip(episodes, numbered(list(wordings.values())), strict=True):
        episode.wording = number
    # A service that does one job all day has one task, and its trajectories are then the units.
    if (
        len({episode.task for episode in episodes if episode.ending.success is not None} or {e.task for e in episodes})
        < LEAST_TASKS
    ):
        for episode in episodes:
            episode.task = episode.heading.id
    return episodes


def add_verdicts(episodes: Iterable[Episode], checks: Sequence[LearnedCheck]) -> None:
    """Gives the samples the features of checks that were found only after the samples were read."""
    names = {check.tool for check in checks}
    for episode in episodes if checks else ():
        calls = {write.position: (write.tool, Fields()) for write in episode.calls.writes}
        calls |= {read.position: (read.tool, read.fields) for read in episode.calls.reads if read.tool in names}
        for sample in episode.samples:
            verdicts = latest_verdicts(checks, [calls[at] for at in sorted(calls) if at < sample.position])
            sample.state.update(verdicts)
            sample.step.update(verdicts)


def revisit(log: Log, episodes: Sequence[Episode], now: float) -> Iterator[tuple[Episode, Recorded, list[TakenStep]]]:
    """With their whole decisions, which are too large to keep."""
    for episode, record in zip(episodes, recorded(log, (e.heading for e in episodes), now), strict=True):
        yield episode, record, list(moves_of(record, episode.ending.taken))


def newest(episodes: Iterable[Episode], decisions: int) -> list[Episode]:
    """The first episodes that together hold about this many decisions."""
    kept = []
    for episode in episodes:
        if decisions <= 0:
            break
        kept.append(episode)
        decisions -= max(episode.decisions, len(episode.samples))
    return kept


def task_of(record: Recorded) -> str:
    """What makes trajectories the same task: their task key, else their first words, else their id."""
    words = (event.text for event in record.events if isinstance(event, Utterance) and event.speaker == "principal")
    return record.heading.task_key or opening_words(next(words, "")) or record.heading.id


def _sample(move: TakenStep, risk_signals: Mapping[str, bool]) -> Sample:
    decision_features = DecisionFeatures(move.ranking, move.state, risk_signals)
    chances = move.decision.policy.lead_chances if move.decision else {}
    led = move.position is not None and move.ranking.order[:1] == [move.position]
    chance = chances.get(move.position, 1.0) if led and move.position is not None else 1.0
    ran = move.mishap is False or move.step.mode not in CALLING_MODES
    selection = min(1 / chance, _MOST_WEIGHT)
    return Sample(
        decision_features.before_choice(),
        decision_features.step(move.step),
        move.mishap,
        selection,
        ran,
        _advised(move),
        len(move.state.steps),
    )


def _advised(move: TakenStep) -> bool:
    drawn = move.decision.policy.drawn if move.decision else None
    best = next((at for at in move.ranking.order if at != drawn), None)
    if best is None or move.position is not None:
        return best is not None and best == move.position
    return action_of(move.ranking.inventory[best]) == action_of(move.step)
