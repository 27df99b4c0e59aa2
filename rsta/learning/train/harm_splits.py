"""Tests each learned risk on held-out tasks, and keeps those that hold."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
from scipy.special import bdtr

from rsta.config.schema import Config
from rsta.learning.train.episodes import Episode
from rsta.learning.train.estimators import Comparison, compare
from rsta.learning.train.exposures import cases_of, judged
from rsta.learning.train.harm import find_risks
from rsta.learning.train.promotion import helps
from rsta.rankers.learned.harm import Harm, LearnedRisk

HarmByTask = Callable[[str], Harm | None]
"""What was learned without the task."""

_CLEARLY_BETTER = 6.0
"""In log-likelihood."""


class HarmSplits:
    """The risks that the log shows, as learned from all of it and without each held-out block."""

    def __init__(
        self,
        episodes: Sequence[Episode],
        held_out: Sequence[Episode],
        blocks: Mapping[str, int],
        config: Config,
        risk_signals: Mapping[str, bool],
        known: Harm | None,
    ) -> None:
        self._episodes, self._held_out, self._blocks = episodes, held_out, blocks
        self._config, self._risk_signals, self._known = config, risk_signals, known or Harm()
        self._found, self.train = cache(self._find), cache(self._train)
        self._proven = {risk.tool for risk in self._found(None).risks if self._holds_on_new_tasks(risk.tool)}
        self.risks = self._risks(None)
        """With those that the operator has declared already."""
        self.checks = tuple(risk.check for risk in self.risks if risk.check)

    def is_declared(self, risk: LearnedRisk) -> bool:
        """Training may have no configuration, and then the log still names the signals of declared risks."""
        declared = not self._config.risks and any(self._risk_signals.get(name) is False for name in risk.signals)
        return declared or risk.is_declared(self._config.risks)

    def unexplained(self) -> list[Episode]:
        """The episodes whose ends no risk accounts for. Value learns from these, or each harm would count twice."""
        explained = set()
        for risk in self.risks:
            writes = judged(risk, self._episodes)
            explained |= {case.episode.key for case, chance in writes if case.harmed and chance > 2 * risk.background}
            cases = cases_of(risk.tool, risk.check, self._episodes)
            explained |= {case.episode.key for case in cases if case.state(risk.check) == "failed"}
        return [episode for episode in self._episodes if episode.key not in explained]

    def _outside(self, block: int | None) -> list[Episode]:
        return [episode for episode in self._episodes if block is None or self._blocks.get(episode.task) != block]

    def _find(self, without: int | None) -> Harm:
        rising = [name for name, more_is_riskier in self._risk_signals.items() if more_is_riskier]
        return Harm(tuple(find_risks(self._outside(without), self._config.weights, rising)))

    def _holds_on_new_tasks(self, tool: str) -> bool:
        found = self.errors(lambda _: None, lambda task: self._found(self._blocks[task]), [tool])
        return helps(found, known=self._known.of(tool) is not None)

    def _risks(self, without: int | None) -> list[LearnedRisk]:
        found = self._found(without).risks if self._proven else ()
        risks = {risk.tool: risk for risk in found if risk.tool in self._proven}
        for known in self._known.risks:
            if _still_holds(known, risks.get(known.tool), self._outside(without)):
                risks[known.tool] = known
        return list(risks.values())

    def _train(self, without: int | None = None) -> Harm | None:
        """The risks to serve. None if there are none that the operator has not declared."""
        risks = tuple(risk for risk in self._risks(without) if not self.is_declared(risk))
        return Harm(risks) if risks else None

    def errors(self, before: HarmByTask, after: HarmByTask, tools: Sequence[str] = ()) -> Comparison | None:
        """The log loss of the chance that a task goes wrong after a held-out write.

        A model without a risk for the tool guesses its usual rate, so that none gets credit for knowing that.
        So does a first model that lacks the second's check. What a check gains lies in the writes that it averts, so
        a risk that was learned before its check would otherwise keep that out for good.
        """
        tasks, values = [], []
        for block in sorted(set(self._blocks.values())):
            episodes = [episode for episode in self._held_out if self._blocks[episode.task] == block]
            models = [of_task(episodes[0].task) or Harm() for of_task in (before, after)]
            for tool in tools or sorted({risk.tool for model in models for risk in model.risks}):
                others = cases_of(tool, None, self._outside(block))
                usual = (sum(c.weight * c.harmed for c in others) + 0.5) / (sum(c.weight for c in others) + 1)
                old, new = (model.of(tool) for model in models)
                gains_a_check = old and new and new.check and not old.check
                sides = [_chances(None if gains_a_check else old, episodes), _chances(new, episodes)]
                for case in cases_of(tool, None, episodes):
                    first, second = (
                        case.surprise(side.get((case.episode.key, case.position), usual)) for side in sides
                    )
                    tasks.append(case.episode.task)
                    values.append((first, case.weight, second, case.weight))
        return compare(tasks, np.array(values), more_is_better=False)


def _chances(risk: LearnedRisk | None, episodes: Sequence[Episode]) -> dict[tuple[str, int], float]:
    return {(case.episode.key, case.position): chance for case, chance in judged(risk, episodes)} if risk else {}


def _still_holds(known: LearnedRisk, found: LearnedRisk | None, episodes: Sequence[Episode]) -> bool:
    """Whether a serving risk stays in place of what was `found` now.

    A harm that is averted no longer shows, so a risk stays until the writes that it fears turn out well.
    """
    writes = judged(known, episodes)
    if feared := [(case.harmed, chance) for case, chance in writes if known.fears(chance)]:
        harmed, expected = np.sum(feared, axis=0)
        if harmed < expected / 2 and bdtr(int(harmed), len(feared), expected / len(feared)) < 0.01:
            return False
    if found is None:
        return True
    if found.check or not known.check:
        return False
    old, new = (sum(case.surprise(chance) for case, chance in own) for own in (writes, judged(found, episodes)))
    return old - new < _CLEARLY_BETTER
