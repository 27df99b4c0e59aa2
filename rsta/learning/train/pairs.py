"""Finds in the log pairs of a better and a worse step after the same conversation, each with its evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from rsta.core.errors import RequestError
from rsta.core.inventory import Candidate
from rsta.core.state import State, Utterance
from rsta.core.utility import Weights
from rsta.core.values import JsonObject, digest
from rsta.learning.diagnose.attribution.forks import Label, Story
from rsta.learning.train.episodes import Progress
from rsta.learning.train.evaluation import identity
from rsta.learning.train.labels import TakenStep, moves_of
from rsta.learning.train.stops import to_the_end
from rsta.oversight.hazards import DOUBTS
from rsta.rankers.learned.harm import Harm
from rsta.rankers.serving import serving_harm
from rsta.store.endings import Ending, endings
from rsta.store.history import Recorded, headings, recorded
from rsta.store.log import Log

Basis: TypeAlias = Literal["label", "rule", "check", "retry", "outcomes"]

_LEAST_GAP = 0.5
"""Between two steps' mean utilities, in completed tasks."""
_LEAST_RISK, _FAILED_CHECK = 0.1, 0.95
_STOP = Candidate("abstain", None, reasons=("The check did not pass",))


class RunCount(NamedTuple):
    """How the trajectories ended that took one step after one conversation."""

    runs: int = 0
    successes: int = 0


@dataclass(frozen=True)
class Pair:
    """A step that an agent took, and one that would have been better."""

    taken: TakenStep
    better: Candidate
    basis: Basis
    says: str
    tallies: tuple[RunCount, RunCount] = (RunCount(), RunCount())
    """For `outcomes`: of the better step, and of the one taken."""

    def evidence(self) -> JsonObject:
        """No chance, score or utility, since each may be a signal's value or give one away."""
        decision = self.taken.decision
        ids = {"trajectory_id": decision.trajectory_id, "slate_id": decision.slate_id} if decision else {}
        tallies = {"chosen": self.tallies[0]._asdict(), "rejected": self.tallies[1]._asdict()}
        return {"basis": self.basis, "says": self.says, **ids, **tallies}


@dataclass
class _Ends:
    step: Candidate
    endings: list[Ending]

    @property
    def utility(self) -> float:
        return fmean(ending.utility or 0.0 for ending in self.endings)

    @property
    def tally(self) -> RunCount:
        return RunCount(len(self.endings), sum(bool(ending.success) for ending in self.endings))


def find_pairs(log: Log, weights: Weights, since: float, now: float, progress: Progress) -> Iterator[Pair]:
    """Newest first, each once. It reads the log twice, so that only one trajectory's decisions are in memory."""
    ended, harm = endings(log.database, weights), serving_harm(log)
    listed = [heading for heading in headings(log) if heading.created_at >= since]
    judged = [heading for heading in listed if heading.id in ended and ended[heading.id].utility is not None]
    ends: dict[str, dict[object, _Ends]] = defaultdict(dict)
    for done, record in enumerate(recorded(log, judged, now)):
        progress("Reading outcomes", done, len(judged))
        for move in _moves(record, ending := ended[record.heading.id]):
            step = move.step
            if not (move.mishap or move.violation):
                bare = Candidate(step.mode, step.object, step.parameters, tool=step.tool, question=step.question)
                ends[_moment(move.state)].setdefault(identity(step), _Ends(bare, [])).endings.append(ending)
    seen = set()
    for done, record in enumerate(recorded(log, listed, now)):
        progress("Finding pairs", done, len(listed))
        for pair in _pairs(log, record, ended.get(record.heading.id), harm, ends, weights):
            steps = identity(pair.better), identity(pair.taken.step)
            key = digest(repr((_moment(pair.taken.state), steps)))
            if key not in seen and steps[0] != steps[1] and (pair.better.mode == "ask" or not pair.better.missing):
                seen.add(key)
                yield pair


def _moves(record: Recorded, ending: Ending | None) -> list[TakenStep]:
    """Those that have a slate and a task, with the stop if that is known."""
    moves = list(moves_of(record, ending.taken if ending else frozenset()))
    return [move for move in to_the_end(record, moves) or moves if move.decision and move.state.latest_words]


def _moment(state: State) -> str:
    """Equal for conversations that differ only in the agent's own words."""
    return digest(" ".join(e.key for e in state.events if not (isinstance(e, Utterance) and e.speaker == "agent")))


def _pairs(
    log: Log,
    record: Recorded,
    ending: Ending | None,
    harm: Harm,
    ends: Mapping[str, Mapping[object, _Ends]],
    weights: Weights,
) -> Iterator[Pair]:
    """The surer evidence first, since a pair keeps the first that it is found with."""
    if ending and "operator" in ending.sources:
        yield from _by_label(log, record, ending)
    moves = _moves(record, ending)
    for at, move in enumerate(moves):
        found = [_by_rule(move)]
        if ending and ending.success is False:
            found.append(_by_check(move, harm))
        if ending and ending.success:
            found.append(_by_retry(move, moves[at + 1 :]))
        found.append(_by_outcomes(move, ends.get(_moment(move.state), {}), weights))
        yield from filter(None, found)


def _by_label(log: Log, record: Recorded, ending: Ending) -> Iterator[Pair]:
    reports = (one for one in reversed(log.outcomes(record.heading.id)) if one.source == "operator")
    if not (label := next((Label(one.wrong_step, one.better_step) for one in reports if one.wrong_step), None)):
        return
    story = Story(record, ending, None, log)
    with suppress(RequestError):  # `rsta why` names a label that fits no step
        fork = story.by_label(label)
        move = next((move for move in story.moves if fork and move.step is fork.taken), None)
        is_offered = fork and any(step is fork.wanted for step in fork.ranked or ())
        if label.better and fork and fork.wanted and is_offered and move and move.state.latest_words:
            yield Pair(
                move,
                _completed(fork.wanted, move.step),
                "label",
                "The operator named this step as wrong, and the better one.",
            )


def _completed(better: Candidate, taken: Candidate) -> Candidate:
    """With the values that it lacks and the step taken has under the same names."""
    known = {name: value for name, value in taken.parameters.items() if name in better.missing}
    lacking = {name: missing for name, missing in better.missing.items() if name not in known}
    return replace(better, parameters=better.parameters | known, missing=lacking)


def _oversight(move: TakenStep) -> Iterator[Candidate]:
    steps = (move.ranking.inventory[at] for at in move.ranking.order)
    return (step for step in steps if step.serves is not None and step.serves == move.position)


def _by_rule(move: TakenStep) -> Pair | None:
    """Not a call that the gateway held: running it is how a request for approval is opened."""
    broke_a_rule = move.violation or (move.call and move.call.shadowed)
    if not broke_a_rule or (move.call and move.call.status == "held"):
        return None
    remedy = next((step for step in _oversight(move) if step.unblocks is not None or step.mode == "abstain"), None)
    if remedy is None:
        return None
    return Pair(move, remedy, "rule", "The call was made against a rule, which the other step keeps.")


def _by_check(move: TakenStep, harm: Harm) -> Pair | None:
    """For a write in a task that failed, by the risks of its slate or by those learned since."""
    if not move.worked or move.step.effect == "read":
        return None
    learned = harm.assess(move.step, move.state)
    risks = {hazard.name: hazard.probability for hazard in move.step.hazards if hazard.name not in DOUBTS}
    checks = (s for s in _oversight(move) if any(risks.get(name, 0.0) >= _LEAST_RISK for name in s.detects))
    check = next(checks, None)
    if not check and learned and learned.check and learned.check_state == "not run":
        is_due = learned.probability >= _LEAST_RISK and learned.check.parameters
        check = Candidate("verify", learned.check.object, learned.check.parameters) if is_due else None
    if check:
        return Pair(move, check, "check", "The write was made without the check of its risk, and the task failed.")
    was_told = any(reason.endswith(" did not pass") for reason in move.step.reasons)
    if (learned and learned.check_state == "failed") or (was_told and max(risks.values(), default=0) >= _FAILED_CHECK):
        return Pair(move, _STOP, "check", "The write was made though its check had failed, and the task failed.")
    return None


def _by_retry(move: TakenStep, later: Sequence[TakenStep]) -> Pair | None:
    """Only the very next step: one after a lookup may hold a value that could not yet be known."""
    if not (move.mishap and move.made and later and later[0].worked and later[0].step.object == move.step.object):
        return None
    return Pair(move, later[0].step, "retry", "The call failed. Mended, it went well, and the task succeeded.")


def _by_outcomes(move: TakenStep, ends: Mapping[object, _Ends], weights: Weights) -> Pair | None:
    if (own := ends.get(identity(move.step))) is None or len(ends) < 2:
        return None
    best = max(ends.values(), key=lambda one: (one.utility, len(one.endings)))
    if best.utility - own.utility < _LEAST_GAP * weights.completion or not best.tally.successes:
        return None
    says = "After this same conversation, tasks ended better with the other step."
    return Pair(move, best.step, "outcomes", says, (best.tally, own.tally))
