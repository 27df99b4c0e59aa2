"""Corrects the bundled model's chance that each tool is next, from what this service's successful runs did."""

from dataclasses import asdict, dataclass, replace

import lightgbm
import numpy as np
from pydantic import TypeAdapter

from rsta.core.inventory import Chances
from rsta.core.values import Floats, JsonObject
from rsta.rankers.learned.features import RISK, DecisionFeatures
from rsta.rankers.learned.linear import LinearModel, cues_of
from rsta.rankers.learned.outlook import Outlook, Situation, is_first_request
from rsta.rankers.learned.stops import Stops, after_all_served
from rsta.rankers.learned.tables import Row, Vocabulary
from rsta.rankers.model import columns_of, softmax

_WELL_KNOWN = 0.7
"""With this share of the bundled model's belief on tools that the log knows, the correction counts in full."""
_OUTLOOK = TypeAdapter(Outlook)
_LINEAR_KEY = "habits"
"""Under which stored models have their linear part."""


def prior_of(chances: Chances) -> Floats:
    """The bundled model's score, which the trees add to."""
    right = np.asarray(chances.right, dtype=np.float64)
    return np.log(np.maximum(right / max(right.sum(), 1e-300), 1e-5)).astype(np.float32)


def tool_rows(decision: DecisionFeatures) -> list[Row]:
    """What only this service can know of each retrieved tool."""
    ranking, steps = decision.ranking, decision.state.steps
    before_last = steps[-2][1].object if len(steps) > 1 else ""
    rows: list[Row] = [
        decision.context | {"tool=": name, "before_last=": before_last} for name in ranking.features.objects
    ]
    for act in sorted(ranking.inventory, key=lambda act: act.fit):
        if act.mode == "act" and act.row is not None and (act.signals or act.effect == "read"):
            own = decision.signals_of(act)
            # Tools share one softmax, so one of two that fell with a common risk would lift the other.
            plain = {name: value for name, value in own.items() if name != RISK and not decision.stands_for_risk(name)}
            rows[act.row] |= plain | decision.surroundings(act, own)
    return rows


@dataclass(frozen=True)
class Fit:
    booster: lightgbm.Booster
    features: list[str]
    """Those of the bundled model. In the matrix, the prior, the vocabulary and the linear model follow them."""
    vocabulary: Vocabulary
    tasks: dict[str, int]
    """By tool, in how many tasks it was expected or called."""
    linear: LinearModel | None = None
    """It corrects the prior first, and the trees correct the result."""
    stops: Stops | None = None
    checks: frozenset[str] = frozenset()
    """They get at most their bundled share: whether a declared risk is worth its check is not for imitation to say.

    Until it is made, one gets more as far as no write is wanted, since the check may then be the task itself.
    """
    served: frozenset[str] = frozenset()
    """See `after_all_served`. It is all that a log can tell of stopping if it shows no ends."""
    outlook: Outlook | None = None
    """It takes the place of the rest, as far as a request's wording is new."""

    def familiar(self, decision: DecisionFeatures, prior: Floats) -> float:
        """Near 0 for a request unlike any in the log, which keeps the bundled order."""
        tasks = np.array([self.tasks.get(name, 0) for name in decision.ranking.features.objects])
        return min(1.0, float(np.exp(prior) @ (tasks / (tasks + 0.5))) / _WELL_KNOWN) ** 3

    def correct(self, decision: DecisionFeatures) -> Chances:
        chances, features = decision.ranking.chances, decision.ranking.features
        chances = (
            self.stops.correct(decision, chances) if self.stops else after_all_served(decision, chances, self.served)
        )
        if len(chances.right) < 2:
            return chances
        prior = prior_of(chances)
        columns = [columns_of(features, self.features), prior, self.vocabulary.matrix(tool_rows(decision))]
        added = np.zeros_like(prior)
        if self.linear:
            added = self.linear.added(cues_of(decision.state, decision.verdicts), features.objects)
            columns += [added, softmax(prior + added)]
        added = added + np.asarray(self.booster.predict(np.column_stack(columns), num_threads=1), dtype=np.float32)
        familiar = self.familiar(decision, prior)
        share, room = softmax(prior + np.float32(familiar) * added).astype(float), np.exp(prior)
        chances = replace(chances, right=(share * sum(chances.right)).tolist())
        if self.outlook and is_first_request(decision.state):
            situation = Situation.of(decision, prior)
            chances = self.outlook.correct(decision, situation, chances, familiar)
            share = np.array(chances.right) / (sum(chances.right) or 1.0)
            room = room + familiar * (1 - self.outlook.wants_a_write(decision.state, situation)) * (1 - situation.made)
        if (checks := np.array([name in self.checks for name in features.objects])).any() and share[~checks].any():
            share[checks] = np.minimum(share, room)[checks]
            share[~checks] *= max(0.0, 1 - share[checks].sum()) / share[~checks].sum()
        return replace(chances, right=(share * sum(chances.right)).tolist())

    def as_json(self) -> JsonObject:
        stored = {"features": self.features, "vocabulary": asdict(self.vocabulary), "tasks": self.tasks}
        stored |= {_LINEAR_KEY: self.linear.weights} if self.linear else {}
        stored |= {"stops": self.stops.as_json()} if self.stops else {}
        if self.outlook:
            stored["outlook"] = _OUTLOOK.dump_python(self.outlook, mode="json")
        stored |= {name: sorted(names) for name, names in (("checks", self.checks), ("served", self.served)) if names}
        return stored | {"trees": self.booster.model_to_string()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "Fit":
        booster = lightgbm.Booster(model_str=stored["trees"])
        linear = LinearModel(stored[_LINEAR_KEY]) if _LINEAR_KEY in stored else None
        stops = Stops.from_json(stored["stops"]) if "stops" in stored else None
        checks, served = (frozenset(stored.get(name, ())) for name in ("checks", "served"))
        vocabulary = Vocabulary(**stored["vocabulary"])
        outlook = _OUTLOOK.validate_python(stored["outlook"]) if "outlook" in stored else None
        return cls(booster, stored["features"], vocabulary, stored["tasks"], linear, stops, checks, served, outlook)
