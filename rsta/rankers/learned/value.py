"""A model of single steps: how much better tasks end after one, or how likely it is to go wrong."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import lightgbm
import numpy as np

from rsta.core.values import Floats, JsonObject
from rsta.rankers.learned.tables import Row, Vocabulary

_HALF_TRUSTED_AT = 3


def evidence_key(row: Row, *, local: bool) -> str:
    """A step's worth is known only for the kind of moment in which it was taken; its failures carry over to any."""
    action = str(row.get("action=", ""))
    moment = " after ".join(str(part) for part in (row.get("lead=", ""), row.get("last=")) if part)
    return f"{action}{' again' if row.get('again') else ''} | {moment}" if local else action


def crossed(vocabulary: Vocabulary, crosses: Sequence[tuple[str, str]], rows: Sequence[Row]) -> Floats:
    """The vocabulary's matrix; then, for each pair of a column and an action, that column in the action's rows alone.

    A risk that favours one read and no other shows in neither the risk nor the action, so no tree would start on it.
    """
    matrix = vocabulary.matrix(rows)
    if not crosses:
        return matrix
    own = np.array([row["action="] for row in rows])[:, None] == np.array([action for _, action in crosses])
    columns = matrix[:, [vocabulary.names.index(name) for name, _ in crosses]]
    return np.hstack([matrix, np.where(own, columns, np.float32(np.nan))])


@dataclass(frozen=True)
class StepModel:
    booster: lightgbm.Booster
    vocabulary: Vocabulary
    tasks: dict[str, int]
    """By `evidence_key`, in how many tasks such a step was taken."""
    local: bool
    usual: dict[str, float] = field(default_factory=dict)
    """By kind of moment, the mean prediction for the step most often taken in it."""
    crosses: list[tuple[str, str]] = field(default_factory=list)
    """See `crossed`."""

    def trust(self, row: Row) -> float:
        if "action=" not in row:
            return 1.0  # a state's value, which is no difference, so 0 would be no cautious guess
        tasks = self.tasks.get(evidence_key(row, local=self.local), 0)
        return tasks / (tasks + _HALF_TRUSTED_AT)

    def predict(self, rows: Sequence[Row]) -> Floats:
        """Shrunk towards 0 where few tasks support it."""
        if not rows:
            return np.zeros(0, dtype=np.float32)
        raw = np.asarray(self.booster.predict(crossed(self.vocabulary, self.crosses, rows), num_threads=1))
        return np.asarray(raw * [self.trust(row) for row in rows], dtype=np.float32)

    def edges(self, rows: Sequence[Row]) -> list[float]:
        """Over the usual step. Measured from the mean, a poor but usual step would sink below those never tried."""
        pairs = zip(self.predict(rows).tolist(), rows, strict=True)
        return [own - self.trust(row) * self.usual.get(str(row["lead="]), 0.0) for own, row in pairs]

    def as_json(self) -> JsonObject:
        stored = {"vocabulary": asdict(self.vocabulary), "tasks": self.tasks, "local": self.local, "usual": self.usual}
        return stored | {"crosses": self.crosses, "trees": self.booster.model_to_string()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "StepModel":
        booster = lightgbm.Booster(model_str=stored["trees"])
        vocabulary = Vocabulary(**stored["vocabulary"])
        crosses = [(name, action) for name, action in stored.get("crosses", ())]
        return cls(booster, vocabulary, stored["tasks"], stored["local"], stored.get("usual", {}), crosses)
