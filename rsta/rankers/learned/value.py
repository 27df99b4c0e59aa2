"""A model of single steps: how much better tasks end after one, or how likely it is to go wrong."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import lightgbm
import numpy as np

from rsta.core.values import Floats, JsonObject
from rsta.rankers.learned.tables import Row, Vocabulary

_HALF_TRUSTED_AT = 3


def evidence_key(row: Row, *, local: bool) -> str:
    """A step's worth is known only for the kind of moment in which it was taken; its failures carry over to any."""
    return f"{row.get('action=', '')} | {row.get('lead=', '')}" if local else str(row.get("action=", ""))


@dataclass(frozen=True)
class StepModel:
    booster: lightgbm.Booster
    vocabulary: Vocabulary
    tasks: dict[str, int]
    """By `evidence_key`, in how many tasks such a step was taken."""
    local: bool

    def trust(self, row: Row) -> float:
        tasks = self.tasks.get(evidence_key(row, local=self.local), 0)
        return tasks / (tasks + _HALF_TRUSTED_AT)

    def predict(self, rows: Sequence[Row]) -> Floats:
        """Shrunk towards 0 where few tasks support it."""
        if not rows:
            return np.zeros(0, dtype=np.float32)
        raw = np.asarray(self.booster.predict(self.vocabulary.matrix(rows), num_threads=1))
        return np.asarray(raw * [self.trust(row) for row in rows], dtype=np.float32)

    def as_json(self) -> JsonObject:
        stored = {"vocabulary": asdict(self.vocabulary), "tasks": self.tasks, "local": self.local}
        return stored | {"trees": self.booster.model_to_string()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "StepModel":
        booster = lightgbm.Booster(model_str=stored["trees"])
        return cls(booster, Vocabulary(**stored["vocabulary"]), stored["tasks"], stored["local"])
