"""Trains the outlook. Each run is judged by a model of words that saw no run in its wording, as a new one would be."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, hstack

from rsta.learning.train.choices import Choices, Numbers
from rsta.learning.train.episodes import Episode
from rsta.learning.train.fit import PLACES, called_row, places_of
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.stops import stops
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.fit import prior_of
from rsta.rankers.learned.linear import Cues, words_of
from rsta.rankers.learned.outlook import STOP, Outlook, Situation, request_cues, request_of

LEAST_WORDINGS = 12
_MOST_RUNS, _MOST_TOOLS, _MOST_CUES, _FOLDS, _LEAST_ENDS = 800, 40, 3_000, 6, 20
_WORDS_PENALTY, _PENALTY, _LEAST_WEIGHT = 0.3, 1.0, 0.002
_LOW_END, _LEAST_KNOWN = 0.25, 0.3
_DOUBT = 3
"""Giving up is taken to have been right in so many tasks before the log began."""


class OutlookDecision(NamedTuple):
    """A situation in a successful run, and the row of what the agent did."""

    situation: Situation
    taken: int
    places: Numbers


class OutlookRun(NamedTuple):
    """A successful run."""

    task: str
    request: str
    wording: int | None
    called: frozenset[str]
    decisions: list[OutlookDecision]
    shows_its_end: bool
    gave_up: dict[str, bool]
    """By each tool that a slate offered to give up, whether no call followed."""


def run_of(episode: Episode, moves: Sequence[tuple[TakenStep, DecisionFeatures]]) -> OutlookRun | None:
    """None if it teaches nothing."""
    ends, decisions = bool(moves) and stops(moves[-1][0]), []
    for move, features in moves:
        tools = move.ranking.features.objects
        if (taken := len(tools) if ends and stops(move) else called_row(move)) is not None and len(tools) > 1:
            situation = Situation.of(features, prior_of(features.ranking.chances))
            decisions.append(OutlookDecision(situation, taken, places_of(move)))
    if not decisions:
        return None
    taken_steps, request = [move for move, _ in moves], request_of(moves[0][0].state)
    called = frozenset(move.step.tool or move.step.object or "" for move in taken_steps if move.worked)
    return OutlookRun(episode.task, request, episode.wording, called, decisions, ends, _gave_up(taken_steps))


def _gave_up(moves: Sequence[TakenStep]) -> dict[str, bool]:
    found: dict[str, bool] = {}
    for at, move in enumerate(moves):
        for step in (step for step in move.ranking.inventory if step.mode == "abstain" and step.object):
            found.setdefault(step.object or "", not any(later.worked for later in moves[at:]))
    return found


def train_outlook(runs: Sequence[OutlookRun]) -> Outlook | None:
    """From the first of these runs. None if they have too few wordings to show how a new one goes."""
    runs = runs[:_MOST_RUNS]
    of_task = {run.task: run.wording or 0 for run in runs}  # its runs stay together, however they open
    wordings = np.array([of_task[run.task] for run in runs])
    if len(set(wordings.tolist())) < LEAST_WORDINGS:
        return None
    tools = [name for name, _ in Counter(name for run in runs for name in sorted(run.called)).most_common(_MOST_TOOLS)]
    called = np.array([[name in run.called for name in tools] for run in runs], dtype=float)
    usual = dict(zip(tools, called.mean(axis=0).round(3).tolist(), strict=True))
    by_word, news = _needs(runs, wordings, called - called.mean(axis=0), tools)
    knows_ends = sum(run.shows_its_end for run in runs) >= _LEAST_ENDS
    last = (run.decisions[-1].situation for run in runs if run.shows_its_end)
    knows_looks = sum(bool(one.made.any() and not one.made @ one.writes) for one in last) >= _LEAST_ENDS
    columns = []
    for run, own in zip(runs, news, strict=True):
        by_tool = dict(zip(tools, own.tolist(), strict=True))
        for situation, *_ in run.decisions:
            needs = (np.array([table.get(name, 0.0) for name in situation.tools]) for table in (usual, by_tool))
            columns.append(situation.columns(*needs))
    weights, by_call = _choice_model(runs, np.concatenate(columns), {*tools, STOP})
    offered = Counter(name for run in runs for name in run.gave_up)
    gave_up = Counter(name for run in runs for name, ended in run.gave_up.items() if ended)
    gives_up = {name: round((gave_up[name] + _DOUBT) / (count + _DOUBT), 3) for name, count in offered.items()}
    return Outlook(usual, by_word, by_call, weights, knows_ends, knows_looks, _known_share(runs, wordings), gives_up)


def _sparse(rows: Sequence[Cues], names: Sequence[str]) -> csr_matrix:
    places = {name: at for at, name in enumerate(names)}
    cells = [(size, at, places[name]) for at, row in enumerate(rows) for name, size in row.items() if name in places]
    sizes, *where = zip(*cells, strict=True) if cells else ((), (), ())
    return csr_matrix((sizes, where), shape=(len(rows), len(names)))


def _needs(
    runs: Sequence[OutlookRun], wordings: Numbers, target: Numbers, tools: Sequence[str]
) -> tuple[dict[str, dict[str, float]], Numbers]:
    """A ridge regression in which each wording counts once; and what it says of each run without that run's wording."""
    cues = [request_cues(run.request) for run in runs]
    names = [name for name, _ in Counter(name for own in cues for name in own).most_common(_MOST_CUES)]
    numbers = np.unique(wordings, return_inverse=True)[1]
    by_run, means = _sparse(cues, names), csr_matrix((1 / np.bincount(numbers)[numbers], (numbers, range(len(runs)))))
    design, target = means @ by_run, means @ target

    def solved(used: Numbers) -> Numbers:
        likeness = (design[used] @ design[used].T).toarray() + _WORDS_PENALTY * np.eye(used.sum())
        return np.asarray(design[used].T @ np.linalg.solve(likeness, target[used]))

    folds, unseen = np.arange(len(target)) % _FOLDS, np.zeros((len(runs), len(tools)))
    for fold in range(_FOLDS):
        unseen[folds[numbers] == fold] = by_run[folds[numbers] == fold] @ solved(folds != fold)
    table, by_word = solved(folds >= 0), {name: dict[str, float]() for name in names}
    for row, column in zip(*np.nonzero(np.abs(table) >= 10 * _LEAST_WEIGHT), strict=True):
        by_word[names[row]][tools[column]] = round(float(table[row, column]), 3)
    return by_word, unseen


def _choice_model(
    runs: Sequence[OutlookRun], columns: Numbers, known: set[str]
) -> tuple[list[float], dict[str, dict[str, float]]]:
    """A softmax regression. The pull of each place in the slate is fitted with it, and then left out."""
    decisions = [one for run in runs for one in run.decisions]
    choices = Choices(
        [len(one.situation.prior) for one in decisions], [one.taken for one in decisions], [1.0] * len(decisions)
    )
    offset = np.concatenate([one.situation.prior for one in decisions]).astype(float)
    # Where a run does not show its end, nothing is known of stopping.
    offset[np.cumsum(choices.sizes) - 1] -= [1e3 * (not run.shows_its_end) for run in runs for _ in run.decisions]
    places = np.concatenate([np.append(one.places, PLACES + 1) for one in decisions])
    rows = [
        {f"{name}\n{cue}": 1.0 for cue in one.situation.cues} if name in known else {}
        for one in decisions
        for name in (*one.situation.tools, STOP)
    ]
    pairs = [pair for pair, count in Counter(pair for row in rows for pair in row).items() if count > 1]
    design = hstack([columns, _sparse(rows, pairs), places[:, None] == np.arange(PLACES + 1)], "csr", dtype=float)
    scale = (_PENALTY + 0.05 * np.asarray(design.power(2).sum(axis=0)).ravel()) ** -0.5

    def loss(scaled: Numbers) -> tuple[float, Numbers]:
        weights = scaled * scale
        chances = choices.chances(offset + design @ weights)
        surprise = -np.log(chances[choices.called] + 1e-30).sum()
        slope = design.T @ (chances - choices.target) + _PENALTY * weights
        return float(surprise + _PENALTY * weights @ weights / 2), slope * scale

    found = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 80}).x * scale
    # Stopping has no place, and is weighed against tools that have the usual pull.
    taken = places[choices.called]
    pull = float(found[-PLACES - 1 :][taken[taken <= PLACES]].sum() / max(1, (taken <= PLACES).sum()))
    by_call: dict[str, dict[str, float]] = {"always": {}}
    for pair, weight in zip(pairs, found[columns.shape[1] :].round(3).tolist(), strict=False):
        if abs(weight) >= _LEAST_WEIGHT:
            name, _, cue = pair.partition("\n")
            by_call.setdefault(cue, {})[name] = weight
    by_call["always"][STOP] = round(by_call["always"].get(STOP, 0.0) - pull, 3)
    return found[: columns.shape[1]].round(3).tolist(), by_call


def _known_share(runs: Sequence[OutlookRun], wordings: Numbers) -> float:
    """See `Outlook.known_share`."""
    said = [(number, words_of(run.request)) for run, number in zip(runs, wordings.tolist(), strict=True)]
    counts = Counter(word for _, word in sorted({(number, word) for number, words in said for word in words}))
    shares = [sum(counts[word] > 1 for word in words) / len(words) for _, words in said if words]
    low_end = float(np.quantile(shares, _LOW_END)) if shares else 1.0
    return round(max(low_end, _LEAST_KNOWN), 2)
