"""What one training run made, and how it reorders a ranking."""

import json
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from rsta.core.errors import ConfigError
from rsta.core.inventory import Candidate, Chances, Features, Ranking, Score, order
from rsta.core.state import State
from rsta.core.utility import Costs, Weights
from rsta.core.values import compact, digest
from rsta.rankers.expected_utility import score
from rsta.rankers.learned.alarms import with_alarms_spread
from rsta.rankers.learned.constants import Constants
from rsta.rankers.learned.delegation import Delegation
from rsta.rankers.learned.features import DecisionFeatures, action_of, asks_for_a_value
from rsta.rankers.learned.fit import Fit
from rsta.rankers.learned.guarded import Routine, with_routines
from rsta.rankers.learned.harm import Harm, LearnedCheck
from rsta.rankers.learned.value import StepModel
from rsta.rankers.model import Model, columns_of

FORMAT = 3
PARTS = ("fit", "value", "mishap", "harm", "delegation")
_DELEGATION = TypeAdapter(Delegation)
_HARM, _CHECKS = TypeAdapter(Harm), TypeAdapter(tuple[LearnedCheck, ...])
_ROUTINES, _CONSTANTS = TypeAdapter(dict[str, Routine]), TypeAdapter(Constants)
_SHARPNESS = 10.0
"""Times a step's edge, in standard deviations of utility, is the logarithm of its gain. An edge is only what stands
out from noise, so it can be trusted this far."""
_LEAST_POWER, _MOST_POWER = -3.0, 6.0
_MOST_LIFT = 3.0
"""A gain lifts a step's chance towards this multiple of all tools' together, so none fits where none did before."""
_WORTH_SAYING = 2.0
_BETTER, _WORSE = "Tasks have ended better after this step", "Tasks have ended worse after this step"
_GOES_WRONG = "Such calls have often failed or been refused"


@dataclass(frozen=True)
class Learned:
    base: Model
    """The bundled model that it was trained on top of. It stays in use after an upgrade brings another."""
    fit: Fit | None = None
    value: StepModel | None = None
    mishap: StepModel | None = None
    risk_signals: Mapping[str, bool] = field(default_factory=dict)
    harm: Harm | None = None
    checks: tuple[LearnedCheck, ...] = ()
    """Those whose verdicts the other parts have as features, the checks of declared risks among them."""
    routines: dict[str, Routine] = field(default_factory=dict)
    """By each write that one of those checks guards."""
    constants: Constants = field(default_factory=Constants)
    delegation: Delegation | None = None

    @property
    def parts(self) -> list[str]:
        return [name for name in PARTS if getattr(self, name)]

    def only(self, parts: Collection[str]) -> "Learned":
        dropped: dict[str, Any] = {name: None for name in PARTS if name not in parts}
        return replace(self, **dropped)

    @cached_property
    def text(self) -> str:
        parts = {name: getattr(self, name).as_json() for name in self.parts if name not in ("harm", "delegation")}
        parts |= {"delegation": _DELEGATION.dump_python(self.delegation, mode="json")} if self.delegation else {}
        parts |= {"harm": _HARM.dump_python(self.harm, mode="json")} if self.harm else {}
        parts["checks"] = _CHECKS.dump_python(self.checks, mode="json")
        parts["routines"] = _ROUTINES.dump_python(self.routines, mode="json")
        parts["constants"] = _CONSTANTS.dump_python(self.constants, mode="json")
        return compact({"format": FORMAT, "base": self.base.hash, "risk_signals": self.risk_signals, **parts})

    @cached_property
    def hash(self) -> str:
        return digest(self.text)

    @classmethod
    def from_text(cls, text: str, base_of: Callable[[str], Model]) -> "Learned":
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise ConfigError(f"The learned model has format {stored['format']}, from a newer rsta. Upgrade rsta.")
        steps = [StepModel.from_json(stored[name]) if name in stored else None for name in ("value", "mishap")]
        fit = Fit.from_json(stored["fit"]) if "fit" in stored else None
        harm = _HARM.validate_python(stored["harm"]) if "harm" in stored else None
        checks = _CHECKS.validate_python(stored.get("checks", ()))
        learned = cls(base_of(stored["base"]), fit, steps[0], steps[1], stored["risk_signals"], harm, checks)
        if "delegation" in stored:
            learned = replace(learned, delegation=_DELEGATION.validate_python(stored["delegation"]))
        constants = _CONSTANTS.validate_python(stored.get("constants", {}))
        if cost := stored.get("harm", {}).get("check_cost"):  # where format 2 has it
            constants = Constants({"verify": cost})
        learned = replace(learned, routines=_ROUTINES.validate_python(stored.get("routines", {})), constants=constants)
        learned.__dict__["text"] = text  # its hash must stay the stored one, however LightGBM would write the trees now
        return learned

    def describe(self, ranking: Ranking, state: State, scored_by: str) -> DecisionFeatures:
        """`scored_by` is the hash of the model whose chances the ranking has."""
        if scored_by != self.base.hash and ranking.features.objects:
            names = self.base.step_features
            own = Features(names, ranking.features.objects, columns_of(ranking.features, list(names)))
            ranking = replace(ranking, chances=self.base.chances(own))
        return DecisionFeatures(ranking, state, self.risk_signals, self.checks)

    def fitted(self, decision: DecisionFeatures) -> Chances:
        """What successful agents would do next."""
        return self.fit.correct(decision) if self.fit else decision.ranking.chances

    def rerank(
        self, decision: DecisionFeatures, weights: Weights, costs: Costs, fitted: Chances | None = None
    ) -> Ranking:
        """Scores the inventory again, which must have the learned risks in it already. `fitted` saves working that out.

        Value changes only scores above 0, and keeps them there, so a held call stays below its remedy.
        """
        inventory = with_alarms_spread(decision, self.routines)
        fitted = fitted or self.fitted(decision)
        chances = with_routines(decision, fitted, self.routines)
        scores = score(self.constants.applied(inventory), chances, weights, self.constants.over(costs))
        wanted = [at for at, one in enumerate(scores) if one.utility > 0 and not inventory[at].ruled_out]
        gains, mishaps = self._gains(decision, fitted, {at: scores[at].p for at in wanted}), self._mishaps(decision)
        # Steps share out the worth that they had, so scores keep their scale. That a tool does its own job well is
        # no reason to think that it fits another, so they take nothing from `abstain`.
        wanted = [at for at in wanted if inventory[at].mode != "abstain" or gains[at] != 1]
        usual = sum(scores[at].utility * gains[at] for at in wanted) / (sum(scores[at].utility for at in wanted) or 1)
        explained = list(inventory)
        for at in wanted:
            step, before = inventory[at], scores[at]
            # A question or an approval is wasted on a call that then goes wrong; a check is a call of its own.
            call = {"act": at, "verify": step.own, "abstain": None}.get(step.mode, step.serves)
            gain, mishap = gains[at] / usual, 0.0 if call is None else mishaps.get(call, 0.0)
            mishap = max(mishap, mishaps.get(at, 0.0))
            if step.mode != "verify" and (freed := self.constants.unblocks_after(step, inventory)):
                mishap = max(0.0, 1 - (1 - mishap) / freed)  # the score has the usual share of refusals already
            scores[at] = Score(before.utility * gain * (1 - mishap), before.p, 1 - (1 - before.q) * (1 - mishap))
            explained[at] = _with_reason(step, gains[at], gain, mishap)
        if self.fit and self.fit.outlook:
            scores = self.fit.outlook.with_stops_weighed(inventory, scores, chances.stop_bar)
        return replace(decision.ranking, inventory=explained, scores=scores, order=order(inventory, scores))

    def _gains(self, decision: DecisionFeatures, fitted: Chances, wanted: dict[int, float]) -> dict[int, float]:
        """`wanted` gives each step's chance."""
        gains = dict.fromkeys(wanted, 1.0)
        if not (value := self.value):
            return gains
        inventory, bundled = decision.ranking.inventory, decision.ranking.chances
        known = [at for at in wanted if value.trust(decision.kind(inventory[at]))]
        for at, edge in zip(known, value.edges([decision.step(inventory[at]) for at in known]), strict=True):
            step, power = inventory[at], max(_LEAST_POWER, min(_SHARPNESS * edge, _MOST_POWER))
            gains[at] = math.exp(power)
            if power > 0:
                # Fit marks down what agents seldom do, which is no reason against a step that ends better.
                row = (step if step.serves is None else inventory[step.serves]).row
                lost = 1.0
                if row is not None and decision.ranking.features.objects[row] != decision.lead:
                    lost = bundled.right[row] / max(fitted.right[row], 1e-12)
                added = gains[at] * max(lost, 1.0) ** min(power, 1.0) - 1
                room = _MOST_LIFT * (sum(bundled.right) + bundled.nothing_fits * decision.item_match)
                gains[at] = 1 + added / (1 + added * wanted[at] / max(room, 1e-12))
        return gains | self._shared_with_checks(decision, gains, wanted)

    def _shared_with_checks(
        self, decision: DecisionFeatures, gains: dict[int, float], chances: dict[int, float]
    ) -> dict[int, float]:
        """A write and its learned check gain alike, so that the risk alone decides between them."""
        inventory, shared = decision.ranking.inventory, {}
        pairs = {(check.tool, check.guards) for check in self.checks}
        checks = [
            (at, step.serves)
            for at in gains
            if (step := inventory[at]).serves is not None and step.detects and step.unblocks is None
            if (step.object, inventory[step.serves].tool or inventory[step.serves].object) in pairs
        ]
        likeliest = max((chances[at] for at, _ in checks), default=0.0)
        for at, write in checks:
            # What the log shows of the check is mostly its worth for the write that is about to be made.
            shared[at] = (
                max(gains.get(write, 1.0), gains[at]) if chances[at] == likeliest else min(gains.get(write, 1.0), 1.0)
            )
            if write in gains and chances[at] == likeliest:
                shared[write] = shared[at]
            if (own := inventory[at].own) is not None and own in gains:
                shared[own] = min(gains[own], 1.0)
        return shared

    def _mishaps(self, decision: DecisionFeatures) -> dict[int, float]:
        if not (model := self.mishap):
            return {}
        acts = {
            at: act
            for at, act in enumerate(decision.ranking.inventory)
            if (act.mode == "act" or asks_for_a_value(act))
            and not act.ruled_out
            and model.trust({"action=": action_of(act)})
        }
        return dict(zip(acts, model.predict([decision.step(act) for act in acts.values()]).tolist(), strict=True))


def _with_reason(step: Candidate, own: float, relative: float, mishap: float) -> Candidate:
    """Only for what is known of the step itself, and not of its rivals."""
    better = own > 1.1 and relative >= _WORTH_SAYING**0.5
    worse = own < 1 / 1.1 and relative <= 1 / _WORTH_SAYING
    reason = _GOES_WRONG if mishap >= 0.5 and step.mode == "act" else _BETTER if better else _WORSE if worse else None
    return step if reason is None or reason in step.reasons else replace(step, reasons=(*step.reasons[:2], reason))
