"""Settles whether a write with a learned check is what comes next, in any wording and after any reads.

Fit copies what agents did at moments like those of the log. Here the request is read for whether it wants the write at
all. If so, `finish` and the reads that tasks do as well without give way to it, and its risk alone decides between the
write and its check.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import log, tanh

import numpy as np

from rsta.core.inventory import FAILED_CHECK_HARM, Candidate, Chances, Features
from rsta.core.state import State
from rsta.core.values import same_value
from rsta.rankers.learned.features import DecisionFeatures

USUAL_BAR = 0.8
"""The `wish` from which a request is taken to want the write, until a log shows otherwise."""
FINISH = ""
"""Stands for stopping, where a tool's name would."""
_LIKENESS, _CLAUSE_LIKENESS, _CLAUSE = "theme_behind", "clause", "clauses_before_own"
_READ = frozenset({_LIKENESS, _CLAUSE_LIKENESS, _CLAUSE, "effect", "asks_write"})
_PER_LIKENESS, _LEAST_LEAD, _MOST_LEAD = 8.0, -0.4, 0.25
_RIVAL_LEAD, _RIVAL_SOFTNESS = 0.2, 0.06
"""Another write's lead in likeness, beyond the routine's, from which the request is taken to be for that one."""
_PLAINLY_ASKED, _LIKELY_FIT, _MOST_MOVED = 0.45, 0.5, 0.95


@dataclass(frozen=True)
class Routine:
    """How this service's tasks go around one write."""

    bar: float = USUAL_BAR
    rival_lead: float = 0.0
    """By how much its own requests have sounded more like another write."""
    needs: tuple[str, ...] = ()
    """The reads that nearly always came before it, or without which tasks ended worse."""
    follows: tuple[str, ...] = ()
    """The writes after which it nearly always came. Any other write may have been all that was asked for."""
    asks: float = 1.0
    """The share of its successful tasks in which the principal spoke again."""
    after_alarm: str | None = None
    """The write that mostly followed a failed check, or `FINISH`. None if there is no such rule."""


def wish(features: Features, tool: str, asked: float | None) -> float | None:
    """How plainly the request wants this write and no mere look, roughly as log-odds. `asked` is `Candidate.asked`."""
    if asked is None or tool not in features.objects or not _READ.issubset(features.names):
        return None
    likeness, is_read = features.column(_LIKENESS), features.column("effect") == 0
    own = likeness[features.objects.index(tool)]
    lead = float(own - likeness[is_read].max()) if is_read.any() else 0.0
    change = (2 * _log_odds(asked) + _log_odds(float(features.column("asks_write")[0]))) / 3
    return change + _PER_LIKENESS * min(max(lead, _LEAST_LEAD), _MOST_LEAD)


def likest_rival(features: Features, state: State, tool: str) -> tuple[str, float]:
    """Of the writes that this turn has not made, the one that the request sounds most like, and its lead over this."""
    likeness = dict(zip(features.objects, features.column(_LIKENESS).tolist(), strict=True))
    rival = max([tool, *_writes_to_come(features, state)], key=likeness.__getitem__)
    return rival, likeness[rival] - likeness[tool]


def _writes_to_come(features: Features, state: State) -> list[str]:
    made = {step.object for step in state.steps_this_turn if not step.failed}
    effects = zip(features.objects, features.column("effect").tolist(), strict=True)
    return [name for name, effect in effects if effect and name not in made]


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return log(chance / (1 - chance))


def with_routines(decision: DecisionFeatures, chances: Chances, routines: Mapping[str, Routine]) -> Chances:
    """The chances, corrected if the likeliest write that is still to be made has a routine."""
    features = decision.ranking.features
    if routines.keys().isdisjoint(features.objects) or not _READ.issubset(features.names):
        return chances
    moment = _Moment(decision, chances)
    tool = moment.likeliest_write(routines)
    if tool not in routines:
        return chances
    acts = [act for act in decision.ranking.inventory if act.mode == "act" and (act.tool or act.object) == tool]
    asked = next((act.asked for act in acts if act.asked is not None), None)
    if (found := wish(features, tool, asked)) is None:
        return chances
    routine = routines[tool]
    wanted, alarmed = _MOST_MOVED * tanh(found - routine.bar), any(act.alarm for act in acts)
    ready = moment.ready(acts)
    if alarmed and not ready:
        moment.after_alarm(tool, routine, max(wanted, 0.0))
        return moment.chances()
    if not moment.written <= set(routine.follows):
        return chances
    rival, lead = likest_rival(features, decision.state, tool)
    failed = any(decision.verdicts.get(check.feature) == "failed" for check in decision.checks if check.guards == tool)
    for_rival = (1 + tanh((lead - routine.rival_lead - _RIVAL_LEAD) / _RIVAL_SOFTNESS)) / 2
    if for_rival > 0.5:
        moment.move(tool, rival, _MOST_MOVED * (2 * for_rival - 1))
    elif wanted > 0 and ready and not failed:
        moment.towards(tool, routine, wanted * (1 - 2 * for_rival), alarmed)
    if wanted < 0:
        moment.share_out(tool, -wanted)
    return moment.chances()


def _is_sure_to_harm(act: Candidate) -> bool:
    return any(hazard.loss and hazard.probability >= FAILED_CHECK_HARM for hazard in act.hazards)


class _Moment:
    """Moves chance between the tools of one decision, and to or from `finish`."""

    def __init__(self, decision: DecisionFeatures, chances: Chances) -> None:
        self._state, self._features, self._before = decision.state, decision.ranking.features, chances
        self._rows = {name: row for row, name in enumerate(self._features.objects)}
        self._right = dict(zip(self._rows, chances.right, strict=True)) | {FINISH: chances.done}
        self._must_ask = list(chances.must_ask)
        self._made = {step.object for step in self._state.steps_this_turn if not step.failed}
        effects = dict(zip(self._rows, self._features.column("effect").tolist(), strict=True))
        self._reads = [name for name, effect in effects.items() if not effect]
        self._writes = _writes_to_come(self._features, self._state)
        self.written = {name for name, effect in effects.items() if effect and name in self._made}

    def chances(self) -> Chances:
        right = [self._right[name] for name in self._rows]
        return replace(self._before, right=right, must_ask=self._must_ask, done=self._right[FINISH])

    def likeliest_write(self, routines: Mapping[str, Routine]) -> str:
        """A write counts with the one that takes its place after an alarm."""

        def chance(name: str) -> float:
            other = routines[name].after_alarm if name in routines else None
            return self._right[name] + (self._right.get(other, 0.0) if other else 0.0)

        return max(self._writes, key=chance, default="")

    def ready(self, acts: Sequence[Candidate]) -> bool:
        """Whether one of the tool's likeliest calls could be made now, and has not been."""
        least = _LIKELY_FIT * max(act.fit for act in acts)
        made = [step for _, step in self._state.steps if not step.failed]
        return any(
            act.fit >= least
            and not (act.ruled_out or act.unsure or _is_sure_to_harm(act))
            and all(value.agent_writes or len(value.guesses) == 1 for value in act.missing.values())
            and not any(step.object in (act.object, act.tool) and _repeats(act, step.parameters) for step in made)
            for act in acts
        )

    def towards(self, tool: str, routine: Routine, share: float, alarmed: bool) -> None:
        rivals = {FINISH: 1.0, **self._spare_reads(tool, routine)}
        if routine.after_alarm and not alarmed:
            rivals[routine.after_alarm] = 1.0
        for name, spare in rivals.items():
            self.move(name, tool, share * spare)
        row = self._rows[tool]
        self._must_ask[row] -= share * max(self._must_ask[row] - routine.asks, 0.0)

    def after_alarm(self, tool: str, routine: Routine, wanted: float) -> None:
        """Another write follows only as far as the request wanted a change."""
        if routine.after_alarm is None:
            self.share_out(tool, _MOST_MOVED)
            return
        then = routine.after_alarm if routine.after_alarm in self._writes else FINISH
        for name, spare in {tool: 1.0, FINISH: 1.0, **self._spare_reads(tool, routine)}.items():
            self.move(name, then, wanted * spare)
        self.move(tool, FINISH, _MOST_MOVED)

    def share_out(self, tool: str, share: float) -> None:
        """Among the reads and `finish`, in proportion."""
        others = {name: self._right[name] for name in (*self._reads, FINISH)}
        if total := sum(others.values()):
            freed = share * self._right[tool]
            self._right[tool] -= freed
            self._right |= {name: chance * (1 + freed / total) for name, chance in others.items()}

    def _spare_reads(self, tool: str, routine: Routine) -> dict[str, float]:
        """The share of each read's chance that is only habit."""
        spare = dict.fromkeys(self._reads, 1.0)
        for name in (name for name in self._reads if name not in self._made):
            comes_first = self._of(name, _CLAUSE) < self._of(tool, _CLAUSE)
            if comes_first and self._of(name, _CLAUSE_LIKENESS) >= _PLAINLY_ASKED:
                spare[name] = 0.0
            elif name in routine.needs:
                # Another read may have stood in for it, unless the fit is sure that it is still due.
                spare[name] = 1 - self._right[name] / sum(self._right.values()) if self._made else 0.0
        return spare

    def move(self, source: str, target: str, share: float) -> None:
        if source in self._right and source != target:
            moved = share * self._right[source]
            self._right[source] -= moved
            self._right[target] += moved

    def _of(self, name: str, feature: str) -> float:
        return float(np.nan_to_num(self._features.column(feature)[self._rows[name]]))


def _repeats(act: Candidate, made: Mapping[str, object]) -> bool:
    guessed = {name: value.guesses[0] for name, value in act.missing.items() if value.guesses}
    return all(same_value(made.get(name), value) for name, value in (guessed | act.parameters).items())
