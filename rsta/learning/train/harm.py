"""Learns from outcomes the chance that a write does harm, which read reveals it, and what the harm and the read cost.

A write is taken to be harmful or not before anyone looks. Its signals give the chance of that; a check says stop for a
share of the harmful writes and a few others; and a task goes wrong after a harmful write, or now and then anyway.
So a write that a check averted is evidence too, and the lesson does not fade once agents follow it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from rsta.core.inventory import FAILED_CHECK_HARM
from rsta.core.utility import Weights
from rsta.learning.train.checks import possible_checks, with_stops
from rsta.learning.train.conditions import find_bands, log_likelihood
from rsta.learning.train.constants import measured_costs
from rsta.learning.train.episodes import Episode
from rsta.learning.train.exposures import LEAST_STOPPED, Exposure, after_alarm, cases_of, judged, with_signals
from rsta.rankers.learned.conditions import Condition, all_of
from rsta.rankers.learned.harm import Band, CheckState, LearnedCheck, LearnedRisk

LEAST_OF_EACH = 8
"""Writes of one tool after which the task went wrong, and after which it did not."""
_MOST_TOOLS, _MOST_EPISODES = 30, 10_000
_CHECK_BAR, _BAR_WITHOUT_STOPS = 4.0, 6.0
"""The log-likelihood of outcomes that a read must add to what the signals explain."""
_NOISE = 2.0
"""A difference in log-likelihood that chance explains."""
_NEXT_TO_NONE = 0.002
_PRIOR = np.array([(4.5, 0.5), (0.3, 10.0), (0.5, 2.0)])
"""As counts for and against: that a check detects a harm, that it raises a false alarm, that a task fails anyway."""
_STATES = get_args(CheckState)
_WENT_WELL, _WENT_WRONG, _NOT_MADE = range(3)


class _Fitted(NamedTuple):
    risk: LearnedRisk
    gain: float
    cases: list[Exposure]


def find_risks(episodes: Sequence[Episode], weights: Weights, rising: Collection[str] = ()) -> list[LearnedRisk]:
    """For each write whose harm a signal foretells or a read reveals. `episodes` are newest first."""
    by_tool: dict[str, list[Episode]] = defaultdict(list)
    for episode in episodes:
        for tool in dict.fromkeys(write.tool for write in episode.calls.writes):
            by_tool[tool].append(episode)
    commonest = sorted(by_tool, key=lambda tool: (-len(by_tool[tool]), tool))[:_MOST_TOOLS]

    def find(tool: str, without: Collection[str] = ()) -> LearnedRisk | None:
        own, every = ([one for one in some if one.key not in without] for some in (by_tool[tool], episodes))
        risk = _find_risk(tool, own[:_MOST_EPISODES], every, weights, rising)
        return risk if risk and _can_be_declared(risk) else None

    # A harmless write shares the failures of a harmful one in the same tasks. So the clearest risk is taken first,
    # and the others must hold without the tasks that it accounts for.
    risks: list[LearnedRisk] = []
    explained: set[str] = set()
    remedies: set[str | None] = set()
    for first in sorted(filter(None, map(find, commonest)), key=lambda risk: _clarity(risk, by_tool), reverse=True):
        shares_tasks = any(episode.key in explained for episode in by_tool[first.tool])
        risk = find(first.tool, explained) if shares_tasks else first
        if risk and risk.tool not in remedies:
            risks.append(risk)
            explained |= {case.episode.key for case, chance in judged(risk, episodes) if risk.fears(chance)}
            remedies.add(after_alarm(_stopped(risk, cases_of(risk.tool, risk.check, episodes))))
    return risks


def _clarity(risk: LearnedRisk, by_tool: dict[str, list[Episode]]) -> tuple[float, float]:
    """How much of the failures after its writes it foretells. Of equals, the write that comes later is the deed."""
    cases = judged(risk, by_tool[risk.tool][:_MOST_EPISODES])
    bad, weight = sum(case.weight * case.harmed for case, _ in cases), sum(case.weight for case, _ in cases)
    gain = -sum(case.surprise(chance) for case, chance in cases) - float(log_likelihood(bad, weight))
    return round(gain), sum(case.position for case, _ in cases) / max(len(cases), 1)


def _stopped(risk: LearnedRisk, cases: Sequence[Exposure]) -> list[Exposure]:
    return [case for case in cases if not case.made and case.state(risk.check) == "failed"]


def _can_be_declared(risk: LearnedRisk) -> bool:
    """Names and values come from tools' results, and CEL may refuse one."""
    try:
        return risk.as_risk is not None
    except ValueError:
        return False


def _find_risk(
    tool: str, written: Sequence[Episode], every: Sequence[Episode], weights: Weights, rising: Collection[str]
) -> LearnedRisk | None:
    """`written` are the episodes that called the tool. Others may have run its check."""
    writes = with_signals(cases_of(tool, None, written))
    harmed = sum(case.harmed for case in writes)
    if min(harmed, len(writes) - harmed) < LEAST_OF_EACH:
        return None
    checks = list(possible_checks(tool, written))
    names = {tool, *(check.tool for check in checks)}
    episodes = [one for one in every if not names.isdisjoint(one.calls.tools)][:_MOST_EPISODES]
    fits = filter(None, (_with_check(check, episodes, rising) for check in checks))
    # A read whose result tells is a better reason than one that careful agents merely make.
    best = max(fits, key=lambda fit: (bool(fit.risk.check and fit.risk.check.tells), fit.gain), default=None)
    risk, cases = (best.risk, best.cases) if best else (_by_signals(tool, writes, rising), writes)
    if risk is None:
        return None
    stopped = _stopped(risk, cases)
    cost = measured_costs([risk.check.tool], episodes, weights).get("verify", 0.0) if risk.check else 0.0
    loss = _loss(risk, cases, stopped, weights, cost)
    return replace(risk, loss=loss, substitute=_substitutes(tool, stopped), writes=len(writes), harmed=harmed)


def _bands(cases: Sequence[Exposure], bad: Sequence[bool], rising: Collection[str]) -> list[tuple[Condition, ...]]:
    return find_bands([case.signals or {} for case in cases], bad, [case.weight for case in cases], rising)


def _counts(
    cases: Sequence[Exposure], bands: Sequence[tuple[Condition, ...]], check: LearnedCheck | None
) -> NDArray[Any]:
    """By band, state of the check, and what came of the write."""
    counts = np.zeros((len(bands), len(_STATES), 3))
    for case in cases:
        band = next(at for at, own in enumerate(bands) if all_of(one.holds(case.signals or {}) for one in own))
        end = _WENT_WRONG if case.harmed else _WENT_WELL if case.made else _NOT_MADE
        counts[band, _STATES.index(case.state(check)), end] += case.weight
    return counts


def _by_signals(tool: str, writes: Sequence[Exposure], rising: Collection[str]) -> LearnedRisk | None:
    """Without a check, failures in the safest band cannot be told from those that any step would have had."""
    bands = _bands(writes, [case.harmed for case in writes], rising)
    if len(bands) < 2:
        return None
    counts = _counts(writes, bands, None).sum(axis=1)
    rates = (counts[:, _WENT_WRONG] + 0.5) / (counts.sum(axis=1) + 1)
    return LearnedRisk(tool, _with_chances(bands, (rates - rates.min()) / (1 - rates.min())), _rounded(rates.min()))


def _with_check(check: LearnedCheck, episodes: Sequence[Episode], rising: Collection[str]) -> _Fitted | None:
    """None unless the read tells more of the outcome than the signals do."""
    every = cases_of(check.guards, check, episodes)
    check = with_stops(check, every)
    cases = with_signals([case for case in every if case.made or (check.tells and case.state(check) != "not run")])
    bands = _bands(cases, [case.harmed if case.made else case.state(check) == "failed" for case in cases], rising)
    counts = _counts(cases, bands, check)
    chances = _likeliest(counts, says_stop=check.tells)
    gain = _gain(counts, chances, says_stop=check.tells)
    detects, false_alarms, background = map(_rounded, chances[-3:])
    if gain < (_CHECK_BAR if check.tells else _BAR_WITHOUT_STOPS) or detects <= 2 * false_alarms:
        return None
    check = replace(check, detects=round(min(detects, 0.99), 2), false_alarms=false_alarms if check.tells else 0.0)
    harmful = np.minimum(chances[:-3], FAILED_CHECK_HARM - 0.01)  # or the check would count as failed before it is run
    return _Fitted(LearnedRisk(check.guards, _with_chances(bands, harmful), background, check), gain, every)


def _gain(counts: NDArray[Any], chances: NDArray[Any], *, says_stop: bool) -> float:
    """The log-likelihood that a check adds to what the signals explain.

    Where agents heed every alarm, few outcomes are left to show that it was right. Alarms that come where the signals
    foretell harm then count too, but only as far as the outcomes bear that harm out.
    """
    outcomes, results = _fit_of(counts, chances)
    made = counts[:, :, :_NOT_MADE].sum(axis=1)
    gain = outcomes - float(log_likelihood(made[:, _WENT_WRONG], made.sum(axis=1)).sum())
    if gain < -_NOISE or not says_stop:
        return gain
    _, passed, failed = counts.sum(axis=(0, 2))
    borne_out = outcomes - float(log_likelihood(made[:, _WENT_WRONG].sum(), made.sum()))
    return gain + max(0.0, min(results - float(log_likelihood(failed, passed + failed)), borne_out - _CHECK_BAR))


def _fit_of(counts: NDArray[Any], chances: NDArray[Any]) -> tuple[float, float]:
    """The log-likelihood of the outcomes given the checks' results, and that of the results."""
    harmful, (detects, false_alarms, background) = chances[:-3], chances[-3:]
    stop = harmful * detects + (1 - harmful) * false_alarms
    by_state = np.column_stack([harmful, harmful * (1 - detects) / (1 - stop), harmful * detects / stop])
    wrong = background + (1 - background) * by_state
    outcomes = counts[:, :, _WENT_WRONG] * np.log(wrong) + counts[:, :, _WENT_WELL] * np.log1p(-wrong)
    _, passed, failed = counts.sum(axis=2).T
    return float(outcomes.sum()), float((failed * np.log(stop) + passed * np.log1p(-stop)).sum())


def _likeliest(counts: NDArray[Any], *, says_stop: bool) -> NDArray[Any]:
    """Each band's chance of harm, then the three chances of `_PRIOR`.

    A few false alarms or stray failures look like a small harm, which a large loss would make worth a check of every
    call. So the safest band must prove its harm.
    """
    prior = np.vstack([np.full((len(counts), 2), 0.5), _PRIOR])

    def loss(logits: NDArray[Any]) -> float:
        outcomes, results = _fit_of(counts, chances := expit(logits))
        believed = float((prior[:, 0] * np.log(chances) + prior[:, 1] * np.log1p(-chances)).sum())
        return -(outcomes + believed + (results if says_stop else 0.0))

    start = np.log(prior[:, 0] / prior[:, 1]) - np.array([1.5] * len(counts) + [0, 0, 1.5])
    bounds = [(-9.0, 7.0)] * len(start)
    best = minimize(loss, start, method="L-BFGS-B", bounds=bounds).x
    safest, least = int(best[: len(counts)].argmin()), float(logit(_NEXT_TO_NONE))
    if len(counts) > 1 and best[safest] > least:
        bounds[safest], prior[safest] = (least, least), 0.0
        harmless = minimize(loss, best, method="L-BFGS-B", bounds=bounds)
        best = harmless.x if harmless.fun - loss(best) < _NOISE else best
    return np.asarray(expit(best))


def _rounded(chance: float) -> float:
    return round(float(chance), 2 if 0.1 <= chance < 0.99 else 3)


def _with_chances(bands: Sequence[tuple[Condition, ...]], chances: NDArray[Any]) -> tuple[Band, ...]:
    return tuple(Band(conditions, _rounded(chance)) for conditions, chance in zip(bands, chances, strict=True))


def _loss(
    risk: LearnedRisk, cases: Sequence[Exposure], stopped: Sequence[Exposure], weights: Weights, cost: float
) -> float | None:
    """What a check saves when it finds the harm; without a check, what a harm costs beyond the task's own worth."""
    spared = stopped if len(stopped) >= LEAST_STOPPED else [case for case in cases if case.made and not case.harmed]
    harmed = [case for case in cases if case.harmed and case.state(risk.check) != "passed"]
    good, bad = (np.array([case.episode.ending.utility or 0.0 for case in own]) for own in (spared, harmed))
    if not (weights.risk and len(bad)):
        return None
    # A score counts a task as `completion`. If successes yield more, as by `match`, a loss is less beside them.
    worth = max(float(good.mean()), weights.completion)
    saved = float(good.mean() - bad.mean()) + (cost * weights.cost if risk.check else -worth)
    if saved > 2 * (good.var() / len(good) + bad.var() / len(bad)) ** 0.5 + 0.1 * weights.completion:
        return float(f"{saved / weights.risk * (1 if risk.check else weights.completion / worth):.2g}")
    # Outcomes that say only whether a task succeeded do not show what it is worth to stop short of a harm.
    return None if risk.check else 0.0


def _substitutes(tool: str, stopped: Sequence[Exposure]) -> bool:
    """Whether tasks succeed by making the write for something else, after its check said stop."""
    ends = [
        bool(case.episode.ending.success)
        for case in stopped
        if any(write.tool == tool and write.position > case.position for write in case.episode.calls.writes)
    ]
    return sum(ends) >= max(LEAST_STOPPED, len(ends) / 3, len(stopped) / 5)
