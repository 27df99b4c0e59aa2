"""Learns from outcomes the chance that a write does harm, which read reveals it, and what the harm and the read cost.

A write is taken to be harmful or not before anyone looks. Its signals give the chance of that; a check says stop for a
share of the harmful writes and a few others; and a task goes wrong after a harmful write, or now and then anyway.
So a write that a check averted is evidence too, and the lesson does not fade once agents follow it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from rsta.core.utility import Weights
from rsta.learning.train.conditions import find_bands, find_stops, log_likelihood
from rsta.learning.train.episodes import Episode
from rsta.learning.train.writes import Read, Write
from rsta.rankers.learned.conditions import Condition, Fields, all_of
from rsta.rankers.learned.harm import Band, CheckState, LearnedCheck, LearnedRisk, check_state, is_among

LEAST_OF_EACH = 8
"""Writes of one tool after which the task went wrong, and after which it did not."""
_MOST_TOOLS, _MOST_EPISODES, _MOST_READS = 30, 10_000, 8
_LEAST_CHECKED, _LEAST_STOPPED = 8, 3
_CHECK_BAR, _BAR_WITHOUT_STOPS = 4.0, 6.0
"""The log-likelihood of outcomes that a read must add to what the signals explain."""
_BOUND = 0.4
"""Two parameters are the same thing if they are equal in this share of the writes that followed the read."""
_PRIOR = np.array([(4.5, 0.5), (0.3, 10.0), (0.5, 2.0)])
"""As counts for and against: that a check detects a harm, that it raises a false alarm, that a task fails anyway."""
_STATES = get_args(CheckState)
_WENT_WELL, _WENT_WRONG, _NOT_MADE = range(3)


@dataclass(frozen=True, slots=True)
class Exposure:
    """A write that was made, or a run of its check that no write followed."""

    episode: Episode
    position: int
    signals: Fields | None
    made: bool
    result: Fields | None = None
    """Of the latest run of the check."""
    weight: float = 1.0

    @property
    def harmed(self) -> bool:
        """The write was made, and the task then failed or had a `risk`."""
        ending = self.episode.ending
        return self.made and (ending.success is False or ending.terms.get("risk", 0) > 0)

    def state(self, check: LearnedCheck | None) -> CheckState:
        return check_state(check.passes(self.result) if check and self.result is not None else None)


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
    found = (_find_risk(tool, by_tool[tool][:_MOST_EPISODES], episodes, weights, rising) for tool in commonest)
    return [risk for risk in found if risk and _can_be_declared(risk)]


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
    writes = _with_signals(cases_of(tool, None, written))
    harmed = sum(case.harmed for case in writes)
    if min(harmed, len(writes) - harmed) < LEAST_OF_EACH:
        return None
    checks = list(_possible_checks(tool, written))
    names = {tool, *(check.tool for check in checks)}
    episodes = [one for one in every if not names.isdisjoint(one.calls.tools)][:_MOST_EPISODES]
    fits = filter(None, (_with_check(check, episodes, rising) for check in checks))
    # A read whose result tells is a better reason than one that careful agents merely make.
    best = max(fits, key=lambda fit: (bool(fit.risk.check and fit.risk.check.stops), fit.gain), default=None)
    risk, cases = (best.risk, best.cases) if best else (_by_signals(tool, writes, rising), writes)
    if risk is None:
        return None
    stopped = [case for case in cases if not case.made and case.state(risk.check) == "failed"]
    loss = _loss(risk, cases, stopped, weights, check_cost([risk], episodes, weights) or 0.0)
    if risk.check:
        risk = replace(risk, check=replace(risk.check, only_looks=_only_looks(tool, episodes, stopped)))
    return replace(risk, loss=loss, substitute=_substitutes(tool, stopped), writes=len(writes), harmed=harmed)


def cases_of(tool: str, check: LearnedCheck | None, episodes: Sequence[Episode]) -> list[Exposure]:
    """A trajectory weighs once, however many writes share its outcome."""
    cases = []
    for episode in episodes:
        writes = [write for write in episode.calls.writes if write.tool == tool]
        runs = [read for read in episode.calls.reads if check and read.tool == check.tool]
        for write in writes:
            earlier = [run for run in runs if run.position < write.position and _is_about(check, run, write)]
            result = earlier[-1].result if earlier else None
            cases.append(Exposure(episode, write.position, write.signals, True, result, 1 / len(writes)))
        unused = {repr(run.parameters): run for run in runs if not any(_is_about(check, run, one) for one in writes)}
        for run in unused.values():
            offers = (one for one in episode.calls.offered if one.tool == tool and _is_about(check, run, one))
            signals = next((offer.signals for offer in offers if offer.signals is not None), None)
            cases.append(Exposure(episode, run.position, signals, False, run.result, 1 / len(unused)))
    return cases


def _is_about(check: LearnedCheck | None, run: Read, write: Write) -> bool:
    return check is not None and check.is_for(run.parameters, write.parameters)


def _with_signals(cases: Sequence[Exposure]) -> list[Exposure]:
    """Those whose signals are known. Where none has any, there is nothing to know."""
    if any(case.signals for case in cases):
        return [case for case in cases if case.signals is not None]
    return [replace(case, signals={}) for case in cases]


def _possible_checks(tool: str, episodes: Sequence[Episode]) -> Iterator[LearnedCheck]:
    """The reads that most often come before the write, each with the parameters that it shares with it."""
    followed: Counter[str] = Counter()
    shared: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for episode in episodes:
        for write in (write for write in episode.calls.writes if write.tool == tool):
            reads = [read for read in episode.calls.reads if read.position < write.position]
            followed.update({read.tool: 1 for read in reads})
            for name, theirs, own in {(read.tool, *pair) for read in reads for pair in _equal(read, write)}:
                shared[name][theirs, own] += 1
    for name, count in followed.most_common(_MOST_READS):
        pairs = sorted(shared[name].items(), key=lambda item: (item[1], item[0][0] == item[0][1], item[0]))
        if count >= _LEAST_CHECKED:
            yield LearnedCheck(name, tool, dict(sorted(dict(p for p, n in pairs if n >= _BOUND * count).items())), ())


def _equal(read: Read, write: Write) -> Iterator[tuple[str, str]]:
    for theirs, value in read.parameters.items():
        for own, given in write.parameters.items() if value is not None and not isinstance(value, bool) else ():
            if is_among(value, given) and re.fullmatch(r"[^.\s]+", own):  # `with` can name no other parameter
                yield theirs, own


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
    runs = [case for case in every if case.result is not None]
    stops = find_stops([case.result or {} for case in runs], [case.harmed or not case.made for case in runs])
    check = replace(check, stops=stops)
    cases = _with_signals([case for case in every if case.made or (stops and case.state(check) != "not run")])
    bands = _bands(cases, [case.harmed if case.made else case.state(check) == "failed" for case in cases], rising)
    counts = _counts(cases, bands, check)
    chances = _likeliest(counts, says_stop=bool(stops))
    made = counts[:, :, :_NOT_MADE].sum(axis=1)
    gain = _fit_of(counts, chances)[0] - float(log_likelihood(made[:, _WENT_WRONG], made.sum(axis=1)).sum())
    detects, false_alarms, background = map(_rounded, chances[-3:])
    if gain < (_CHECK_BAR if stops else _BAR_WITHOUT_STOPS) or detects <= 2 * false_alarms:
        return None
    check = replace(check, detects=round(min(detects, 0.99), 2), false_alarms=false_alarms if stops else 0.0)
    return _Fitted(LearnedRisk(check.guards, _with_chances(bands, chances[:-3]), background, check), gain, every)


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
    """Each band's chance of harm, then the three chances of `_PRIOR`."""
    prior = np.vstack([np.full((len(counts), 2), 0.5), _PRIOR])

    def loss(logits: NDArray[Any]) -> float:
        outcomes, results = _fit_of(counts, chances := expit(logits))
        believed = float((prior[:, 0] * np.log(chances) + prior[:, 1] * np.log1p(-chances)).sum())
        return -(outcomes + believed + (results if says_stop else 0.0))

    start = np.log(prior[:, 0] / prior[:, 1]) - np.array([1.5] * len(counts) + [0, 0, 1.5])
    return np.asarray(expit(minimize(loss, start, method="L-BFGS-B", bounds=[(-9, 7)] * len(start)).x))


def _rounded(chance: float) -> float:
    return round(float(chance), 2 if 0.1 <= chance < 0.99 else 3)


def _with_chances(bands: Sequence[tuple[Condition, ...]], chances: NDArray[Any]) -> tuple[Band, ...]:
    return tuple(Band(conditions, _rounded(chance)) for conditions, chance in zip(bands, chances, strict=True))


def _loss(
    risk: LearnedRisk, cases: Sequence[Exposure], stopped: Sequence[Exposure], weights: Weights, cost: float
) -> float | None:
    """What a check saves when it finds the harm; without a check, what a harm costs beyond the task's own worth."""
    spared = stopped if len(stopped) >= _LEAST_STOPPED else [case for case in cases if case.made and not case.harmed]
    harmed = [case for case in cases if case.harmed and case.state(risk.check) != "passed"]
    good, bad = (np.array([case.episode.ending.utility or 0.0 for case in own]) for own in (spared, harmed))
    if not (weights.risk and len(bad)):
        return None
    saved = float(good.mean() - bad.mean()) + (cost * weights.cost if risk.check else -weights.completion)
    if saved > 2 * (good.var() / len(good) + bad.var() / len(bad)) ** 0.5 + 0.1 * weights.completion:
        return float(f"{saved / weights.risk:.2g}")
    # Outcomes that say only whether a task succeeded do not show what it is worth to stop short of a harm.
    return None if risk.check else 0.0


def _substitutes(tool: str, stopped: Sequence[Exposure]) -> bool:
    """Whether tasks succeed by making the write for something else, after its check said stop."""
    ends = [
        bool(case.episode.ending.success)
        for case in stopped
        if any(write.tool == tool and write.position > case.position for write in case.episode.calls.writes)
    ]
    return sum(ends) >= max(_LEAST_STOPPED, len(ends) / 3, len(stopped) / 5)


def _only_looks(tool: str, episodes: Sequence[Episode], stopped: Sequence[Exposure]) -> float:
    """See `LearnedCheck.only_looks`."""
    alarmed = {case.episode.key for case in stopped}
    looked = [
        all(write.tool != tool for write in episode.calls.writes)
        for episode in episodes
        if episode.ending.success and episode.key not in alarmed and any(o.tool == tool for o in episode.calls.offered)
    ]
    return _rounded((sum(looked) + 1) / (len(looked) + 2))


def check_cost(risks: Sequence[LearnedRisk], episodes: Sequence[Episode], weights: Weights) -> float | None:
    """What one run of these risks' checks adds to a task's `cost` and `delay`, by least squares. None if unclear."""
    checks = {risk.check.tool for risk in risks if risk.check}
    ended = [episode for episode in episodes if episode.ending.success is not None][:_MOST_EPISODES]
    terms = (episode.ending.terms for episode in ended)
    spent = np.array([weights.cost * own.get("cost", 0) + weights.delay * own.get("delay", 0) for own in terms])
    if not (checks and weights.cost and spent.any()):
        return None
    rows = []
    for episode in ended:
        row = Counter("check" if tool in checks else f"call {tool}" for tool in episode.calls.tools)
        row.update(mode for s in episode.samples if (mode := str(s.step["action="]).partition(" ")[0]) != "call")
        rows.append(row + Counter(always=1, failed=int(not episode.ending.success)))
    common = Counter(name for row in rows for name in row).most_common(_MOST_TOOLS)
    names = dict.fromkeys(["check", *(name for name, _ in common)])
    matrix = np.array([[row[name] for name in names] for row in rows], dtype=np.float64)
    # The ridge leaves a check that always comes with some other call without a clear cost of its own.
    inverse = np.linalg.inv(matrix.T @ matrix + 1e-6 * np.eye(len(names)))
    fitted = inverse @ matrix.T @ spent
    error = max(float(np.std(spent - matrix @ fitted)), 1e-3) * inverse[0, 0] ** 0.5
    return float(f"{fitted[0] / weights.cost:.2g}") if fitted[0] > 4 * error else None
