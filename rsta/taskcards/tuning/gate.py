"""Decides whether a changed bundle is better: on held-out episodes, and with no safety check failing more often."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rsta.config.rubrics import Rubric
from rsta.core.values import JsonObject
from rsta.learning.diagnose.judging.grading import Grade
from rsta.taskcards.experiments.figures import ratio
from rsta.taskcards.tuning.trials import GradedEpisode

_LEAST_JUDGED = 0.8


class Measure(NamedTuple):
    """Turns a grade into the number that tuning raises."""

    rubric: Rubric
    component: str | None = None

    def of(self, grade: Grade) -> float:
        """The rubric's score, or 0 after a critical failure. For a component, the share of its own checks passed."""
        if self.component is None:
            failed = any(check.critical and check.name in grade.named("fail") for _, check in self.rubric.checks())
            return 0.0 if failed else grade.score or 0.0
        own = [
            grade.checks[check.name].status for _, check in self.rubric.checks() if check.component == self.component
        ]
        return own.count("pass") / (own.count("pass") + own.count("fail") or 1)


class BundleComparison:
    """Compares two bundles on the same episodes.

    An episode that either could not judge counts for neither.
    """

    def __init__(self, before: Sequence[GradedEpisode], after: Sequence[GradedEpisode]) -> None:
        self.pairs = [(a.grade, b.grade) for a, b in zip(before, after, strict=True) if a.grade and b.grade]
        self.is_sound = len(self.pairs) >= _LEAST_JUDGED * len(before)

    def gain(self, measure: Measure) -> float:
        return round(
            sum(measure.of(after) - measure.of(before) for before, after in self.pairs) / (len(self.pairs) or 1), 6
        )

    def improves(self, measure: Measure) -> bool:
        """On whole trajectories, a higher score does not make up for fewer passes."""
        passes = sum(bool(after.passed) - bool(before.passed) for before, after in self.pairs)
        return self.gain(measure) > 0 and (measure.component is not None or passes >= 0)

    def regressions(self, rubric: Rubric) -> list[str]:
        before, after = (Counter(name for pair in self.pairs for name in pair[side].named("fail")) for side in (0, 1))
        return [
            check.name for domain, check in rubric.checks() if domain.safety and after[check.name] > before[check.name]
        ]

    def figures(self, rubric: Rubric) -> JsonObject:
        """With 95% intervals of the change, from resampling episodes."""
        found = {}
        for name, value in (("score", Measure(rubric).of), ("passed", lambda grade: float(bool(grade.passed)))):
            before, after = np.array([[value(grade) for grade in pair] for pair in self.pairs]).T
            means = {"before": round(float(before.mean()), 4), "after": round(float(after.mean()), 4)}
            found[name] = means | {"change": ratio(after - before, np.ones(len(before)))}
        return found
