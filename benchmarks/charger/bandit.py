"""Vowpal Wabbit's contextual bandit on the same inventories, features and signals, and the search for its settings."""

import json
import math
import random
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.charger import world
from benchmarks.charger.loop import CHECKPOINTS, Curve
from benchmarks.charger.stage import Moment, Stage
from benchmarks.charger.world import Done, History
from rsta.rankers.learned.features import DecisionFeatures

_PEER = Path(__file__).parents[1] / "peers" / "vw_bandit.py"
_AMONG = 4
"""As many steps as rsta may draw from, the leader included."""


@dataclass(frozen=True)
class Settings:
    among: int | None = _AMONG
    """It is offered only the bundled model's first steps; or, with None, all that the rules permit."""
    estimator: str = "mtr"
    optimiser: str = "--learning_rate 0.1"
    crosses: str = "-q an"
    """Namespaces: s is the state, a the step's kind, n its numbers, i its ids, f the bundled model's features."""
    ignores: str = "--ignore f"
    to_go: bool = True
    """A step is rewarded with what followed it, and not with the whole trajectory's utility."""
    baseline: float = 0.0
    """Taken off each reward."""
    replays: int = 0
    """Earlier steps that it learns again with each new one, since rsta too reads its log more than once."""

    @property
    def arguments(self) -> str:
        explores = f"--cb_explore_adf --epsilon {world.EXPLORATION} --first_only --cb_type {self.estimator}"
        return f"{explores} {self.optimiser} {self.crosses} {self.ignores}"


CHOICES: dict[str, Sequence[Any]] = {
    "optimiser": [*(f"--learning_rate {rate}" for rate in (0.01, 0.03, 0.1, 0.5)), "--coin"],
    "baseline": [0.0, 1.5],
    "ignores": ["", "--ignore f", "--ignore f --ignore i"],
    "crosses": ["", "-q an", "-q an -q as", "-q an -q aa", "-q an -q nn"],
    "among": [_AMONG, 8, None],
    "estimator": ["mtr", "dr", "ips"],
    "replays": [0, 3],
    "to_go": [True, False],
}


def _features(row: Mapping[str, float | str]) -> str:
    def safe(text: str) -> str:
        return re.sub(r"[\s:|]", "_", text)

    return " ".join(
        safe(name + value) if isinstance(value, str) else f"{safe(name)}:{float(value):.4g}"
        for name, value in row.items()
        if isinstance(value, str) or (value and math.isfinite(value))
    )


@cache
def _lines(moment: Moment) -> list[str]:
    """All that rsta's own models see, and what the bundled model and the operator's knowledge make of each step."""
    ranking = moment.decision.ranking
    decision_features = DecisionFeatures(ranking, moment.decision.state, {})
    lines = [f"shared |s {_features(decision_features.before_choice())}"]
    for place, at in enumerate(moment.steps):
        step, score = ranking.inventory[at], ranking.scores[at]
        row = decision_features.step(step) | {"score": score.utility, "p": score.p, "q": score.q, "fit": step.fit}
        kind = {"action=": row.pop("action="), "place=": str(min(place, _AMONG))}
        ids = {name: value for name, value in row.items() if isinstance(value, str)}
        numbers = {name: value for name, value in row.items() if name not in ids}
        tool = (step if step.serves is None else ranking.inventory[step.serves]).row
        own = {} if tool is None else dict(zip(ranking.features.names, ranking.features.values[tool], strict=True))
        lines.append(f"|a {_features(kind)} |n {_features(numbers)} |i {_features(ids)} |f {_features(own)}")
    return lines


class Bandit:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self._to, self._from = process.stdin, process.stdout

    def _send(self, **request: object) -> None:
        self._to.write(json.dumps(request) + "\n")

    def _chances(self, lines: list[str]) -> list[float]:
        self._send(predict=lines)
        self._to.flush()
        chances: list[float] = json.loads(self._from.readline())
        return chances

    def learn(self, stage: Stage, settings: Settings, *, whole_curve: bool = True) -> Curve:
        """It learns after every trajectory, and may explore with any permitted step, irreversible ones too."""
        self._send(start=settings.arguments)

        def offered(moment: Moment) -> tuple[list[str], list[Done]]:
            steps = list(moment.steps.values())[: settings.among]
            return _lines(moment)[: len(steps) + 1], steps

        def greedy(moment: Moment) -> Done:
            lines, steps = offered(moment)
            chances = self._chances(lines)
            return steps[chances.index(max(chances))]

        chance, curve = random.Random(stage.seed), Curve([stage.value(greedy)] if whole_curve else [])
        lessons: list[list[str]] = []
        while len(curve.earned) < CHECKPOINTS[-1]:
            need, made = chance.choice(stage.needs), []
            history: History = ()
            while not world.ended(history):
                lines, steps = offered(stage.moment(need, history))
                chances = self._chances(lines)
                at = chance.choices(range(len(steps)), chances)[0]
                made.append((lines, at, chances[at], sum(world.COSTS[done.action] for done in history)))
                history = world.advance(need, history, steps[at], chance)
            curve.earned.append(utility := world.utility(need, history))
            for lines, at, probability, spent in made:
                cost = settings.baseline - utility - spent * settings.to_go
                lines[at + 1] = f"0:{cost}:{probability} {lines[at + 1]}"
                lessons.append(lines)
                for lesson in (lines, *chance.choices(lessons, k=settings.replays)):
                    self._send(learn=lesson)
            if len(curve.earned) in (CHECKPOINTS if whole_curve else CHECKPOINTS[-1:]):
                curve.values.append(stage.value(greedy))
        return curve

    def tuned(self, stages: Sequence[Stage]) -> tuple[Settings, int]:
        """One setting at a time, each at its best so far, then the optimiser again; and how many were tried."""

        @cache
        def value(settings: Settings) -> float:
            return fmean(self.learn(stage, settings, whole_curve=False).values[-1] for stage in stages)

        best = Settings()
        for name in [*CHOICES, "optimiser"]:
            best = max((replace(best, **{name: choice}) for choice in CHOICES[name]), key=value)
        return best, value.cache_info().currsize


@contextmanager
def bandit(python: Path) -> Iterator[Bandit]:
    with subprocess.Popen([python, _PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Bandit(process)
