"""Learns how tasks go around a write with a learned check: what asks for it, what it needs, what follows an alarm."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from rsta.learning.train.episodes import LEAST_TASKS, Episode
from rsta.learning.train.exposures import Exposure, after_alarm, cases_of
from rsta.rankers.learned.guarded import USUAL_BAR, Routine, likest_rival, wish
from rsta.rankers.learned.harm import LearnedCheck
from rsta.store.decisions import LoggedDecision
from rsta.store.history import Recorded

Revisit: TypeAlias = Callable[[Sequence[Episode]], Iterable[tuple[Episode, Recorded, object]]]
Asked: TypeAlias = Callable[[LoggedDecision, str], float | None]
"""Gives `Candidate.asked` for a tool in a decision."""

_MOST_TASKS, _NEARLY_ALWAYS = 150, 0.85
_BARS = np.linspace(-7, 7, 141)
_MOST_EVIDENCE, _MISLABELLED = 20, 0.02
"""The log's requests count as at most so many of each kind, since they repeat a few wordings."""


def routine_of(check: LearnedCheck, episodes: Sequence[Episode], revisit: Revisit, asked: Asked) -> Routine:
    """From the newest tasks that made the write, or that only looked."""
    tool, cases = check.guards, cases_of(check.guards, check, episodes)
    made = [case for case in cases if case.made]
    stopped = [case for case in cases if not case.made and case.state(check) == "failed"]
    wrote = {case.episode.key: case for case in made if case.episode.ending.success}
    others = {case.episode.key for case in (*made, *stopped)}
    looked = [one for one in episodes if one.key not in others and _only_looked(one, tool)]
    wishes: dict[bool, list[float]] = {True: [], False: []}
    turns, leads = [], [0.0]
    sample = [*(case.episode for case in list(wrote.values())[:_MOST_TASKS]), *looked[:_MOST_TASKS]]
    for episode, record, _ in revisit(sample):
        case = wrote.get(episode.key)
        before = [one for one in record.decisions if case is None or len(one.state.steps) <= case.position]
        if not before or (found := wish(before[-1].ranking.features, tool, asked(before[-1], tool))) is None:
            continue
        wishes[case is not None].append(found)
        if case:
            turns.append(len(before[-1].state.said))
            leads.append(likest_rival(before[-1].ranking.features, before[-1].state, tool)[1])
    return Routine(
        bar=_bar(wishes[True], wishes[False]),
        rival_lead=round(max(float(np.quantile(leads, 0.95)), 0.0), 2),
        needs=tuple(name for name in _needs(made) if name != check.tool),
        follows=_follows(tool, episodes, {case.episode.key for case in stopped}),
        asks=round((sum(count > 1 for count in turns) + 1) / (len(turns) + 1), 2),
        after_alarm=after_alarm(stopped),
    )


def _only_looked(episode: Episode, tool: str) -> bool:
    """It went well without any write, though a slate offered this one."""
    calls = episode.calls
    return bool(episode.ending.success) and not calls.writes and any(offer.tool == tool for offer in calls.offered)


def _bar(writing: Sequence[float], looking: Sequence[float]) -> float:
    """The likeliest wish that parts the two, starting from the usual one."""
    fit = -((_BARS - USUAL_BAR) ** 2) / 2
    for wishes, side in ((writing, 1), (looking, -1)):
        if wishes:
            right = expit(2 * side * (np.array(wishes)[:, None] - _BARS))
            fit += min(len(wishes), _MOST_EVIDENCE) * np.log(_MISLABELLED + right).mean(axis=0)
    return round(float(_BARS[fit.argmax()]), 1)


def _follows(tool: str, episodes: Sequence[Episode], stopped: Container[str]) -> tuple[str, ...]:
    """See `Routine.follows`. A task that an alarm stopped says nothing of it."""
    made: Counter[str] = Counter()
    followed: Counter[str] = Counter()
    for writes in (one.calls.writes for one in episodes if one.ending.success and one.key not in stopped):
        last = max((write.position for write in writes if write.tool == tool), default=-1)
        made.update({write.tool for write in writes})
        followed.update({write.tool for write in writes if write.position < last and write.tool != tool})
    return tuple(sorted(name for name, n in followed.items() if n >= max(LEAST_TASKS, _NEARLY_ALWAYS * made[name])))


def _needs(made: Sequence[Exposure]) -> tuple[str, ...]:
    """See `Routine.needs`."""
    earlier = [{read.tool for read in case.episode.calls.reads if read.position < case.position} for case in made]
    harmed, needs = np.array([case.harmed for case in made]), []
    for name, count in Counter(name for names in earlier for name in names).items():
        read = np.array([name in names for names in earlier])
        if count >= _NEARLY_ALWAYS * len(made):
            needs.append(name)
        else:
            error = (harmed.var() * (1 / count + 1 / (len(made) - count))) ** 0.5
            needs += [name] if harmed[~read].mean() - harmed[read].mean() > 3 * error else []
    return tuple(sorted(needs))
