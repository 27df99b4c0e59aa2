"""Trains a service's linear model: a softmax regression from the cues of a moment to the tool that was called."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from rsta.learning.train.choices import Choices, Numbers
from rsta.rankers.learned.linear import Cues, LinearModel

_FOLDS, _ROUNDS = 3, 25
_MOST_CUES, _MOST_TOOLS = 4_000, 128
_LEAST_TASKS = 2
_LEAST_WEIGHT = 0.002


def train_linear(
    choices: Choices, offset: Numbers, tools: Sequence[str], cues: Sequence[Cues], tasks: Sequence[str]
) -> tuple[LinearModel, Numbers]:
    """Also gives what they add to each row when trained without its task, as they will be for a new one.

    `offset` and `tools` are by row, `cues` and `tasks` by decision.
    """
    regression = _Regression(choices, offset, tools, cues, tasks)
    unseen = np.zeros(len(offset))
    for fold in range(_FOLDS):
        held_out = regression.tasks % _FOLDS == fold
        unseen += regression.added(regression.solve(~held_out)) * choices.by_row(held_out)
    table = regression.solve(np.ones(len(cues), dtype=bool))
    weights: dict[str, dict[str, float]] = {}
    for row, column in zip(*np.nonzero(np.abs(table) >= _LEAST_WEIGHT), strict=True):
        weights.setdefault(regression.cues[row], {})[regression.tools[column]] = round(float(table[row, column]), 3)
    return LinearModel(weights), unseen


class _Regression:
    """Its table has a row for each cue and a column for each tool; the last column, of other tools, stays 0."""

    def __init__(
        self, choices: Choices, offset: Numbers, tools: Sequence[str], cues: Sequence[Cues], tasks: Sequence[str]
    ) -> None:
        self._choices, self._offset = choices, offset
        self.tasks = np.unique(tasks, return_inverse=True)[1]
        self.cues = [cue for cue, _ in Counter(cue for own in cues for cue in own).most_common(_MOST_CUES)]
        self.tools = [name for name, _ in Counter(tools[row] for row in choices.called).most_common(_MOST_TOOLS)]
        rows, columns = ({name: at for at, name in enumerate(names)} for names in (self.cues, self.tools))
        known = [[cue for cue in own if cue in rows] for own in cues]
        sizes = [own[cue] for own, names in zip(cues, known, strict=True) for cue in names]
        places = [rows[cue] for names in known for cue in names], np.cumsum([0, *map(len, known)])
        self._design = csr_matrix((sizes, *places), shape=(len(cues), len(rows)), dtype=np.float32)
        self._decision = choices.by_row(np.arange(len(cues)))
        self._column = np.array([columns.get(name, len(columns)) for name in tools])

    def added(self, table: Numbers) -> Numbers:
        return np.asarray((self._design @ table)[self._decision, self._column])

    def _sums(self, by_row: Numbers) -> Numbers:
        """For each cue and tool."""
        by_tool = np.zeros((len(self.tasks), len(self.tools) + 1), dtype=np.float32)
        by_tool[self._decision, self._column] = by_row
        return np.asarray(self._design.T @ by_tool)

    def solve(self, used: Numbers) -> Numbers:
        """On the decisions that are marked. A cue needs several tasks, and counts only for tools that it came with."""
        choices, weights = self._choices, self._choices.weights * used
        of_task = csr_matrix((used.astype(np.float32), (self.tasks, np.arange(len(used)))))
        common = np.asarray((of_task @ self._design > 0).sum(axis=0)).ravel() >= _LEAST_TASKS
        free = (self._sums(choices.target * choices.by_row(used)) > 0) & common[:, None]
        free[:, -1] = False
        table, by_row = np.zeros(free.shape, dtype=np.float32), choices.by_row(weights)
        # Common cues curve the loss far more than rare ones. Evening that out saves most of the rounds.
        spread = np.asarray(self._design.power(2).T @ weights).ravel()
        scale = (1 + 0.02 * spread[np.nonzero(free)[0]]) ** -0.5

        def loss(scaled: Numbers) -> tuple[float, Numbers]:
            table[free] = own = scaled * scale
            chances = choices.chances(self._offset + self.added(table))
            surprise = -(weights * np.log(chances[choices.called] + 1e-30)).sum()
            slope = self._sums(by_row * (chances - choices.target))[free] + own
            return float(surprise + (own**2).sum() / 2), slope * scale

        if free.any():
            options = {"maxiter": _ROUNDS, "maxcor": 5}
            table[free] = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options).x * scale
        return table
