"""Splits the log by task and time, and trains what each held-out block is tested with."""

import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial

import numpy as np

from rsta.config.schema import Config
from rsta.core.values import Floats, JsonObject
from rsta.learning.train import evaluation, fit, outlook, stops
from rsta.learning.train.constants import constants_of
from rsta.learning.train.delegation import DelegationSplits
from rsta.learning.train.episodes import Progress, add_verdicts, newest, read_episodes, revisit
from rsta.learning.train.estimators import Comparison
from rsta.learning.train.harm_splits import HarmSplits
from rsta.learning.train.logged_tools import LoggedTools
from rsta.learning.train.routines import routine_of
from rsta.learning.train.scale import Scale
from rsta.learning.train.value import Steps, credited, mishaps, train_steps
from rsta.oversight.context import asked_for
from rsta.oversight.second_look.conversation import Conversation
from rsta.rankers.learned.model import Learned
from rsta.rankers.learned.value import StepModel
from rsta.rankers.model import Model
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Log

_BLOCKS = 4
_ONE_BLOCK_FROM = 1_000
"""With this many new tasks the newest quarter is test enough. With fewer, each quarter is held out in turn."""


@dataclass(frozen=True)
class Setup:
    """The bundled model and the operator's settings that training starts from."""

    base: Model
    config: Config
    risk_signals: Mapping[str, bool]


class Splits:
    """The log divided for training and testing, with the models trained on each part."""

    def __init__(
        self,
        log: Log,
        setup: Setup,
        seen: frozenset[str],
        progress: Progress,
        only: Container[str] | None = None,
        known: Learned | None = None,
    ) -> None:
        """`seen` are the episodes that a model under test was trained on, so none of them is held out.

        `known` is the model that serves.
        """
        self._log, self._setup, self._progress, self._now = log, setup, progress, time.time()
        self.bundled = Learned(setup.base, risk_signals=setup.risk_signals)
        self._reranking = evaluation.Reranking(setup.config, LoggedTools(log))
        self.episodes = read_episodes(
            log, self._reranking.tools, setup.config.weights, setup.risk_signals, self._now, progress
        )
        self.episodes = [episode for episode in self.episodes if only is None or episode.heading.id in only]
        fresh = [episode for episode in self.episodes if episode.key not in seen]
        # Tasks with an outcome are the scarce ones, so they are shared out among the blocks on their own.
        ended = list(dict.fromkeys(e.task for e in fresh if e.ending.success is not None))
        others = list(dict.fromkeys([*ended, *(e.task for e in fresh)]))[len(ended) :]
        blocks = {task: at * _BLOCKS // len(tasks) for tasks in (ended, others) for at, task in enumerate(tasks)}
        most = 1 if len(ended or others) >= _ONE_BLOCK_FROM else _BLOCKS
        self.blocks = {task: block for task, block in blocks.items() if block < most}
        self.held_out = [episode for episode in fresh if episode.task in self.blocks]
        known, config = known or self.bundled, setup.config
        self.harm = HarmSplits(self.episodes, self.held_out, self.blocks, config, setup.risk_signals, known.harm)
        checks, again = self.harm.checks, partial(revisit, log, now=self._now)
        self.routines = {check.guards: routine_of(check, self.episodes, again, self._asked) for check in checks}
        self.constants, self.rates = constants_of(self.episodes, config, checks, known.constants)
        self.delegation = DelegationSplits(log, self.episodes, self.held_out, self.blocks, setup.config.weights)
        self._untrained = replace(self.bundled, checks=checks, routines=self.routines, constants=self.constants)
        add_verdicts(self.episodes, self.harm.checks)
        self._scale = Scale.of(self.episodes, setup.config.weights)
        self._credited, self._states = credited(self.harm.unexplained(), self._scale)
        self._mishaps = mishaps(self.episodes)
        self._blind_models: dict[int, StepModel | None] = {}
        self._values: dict[int | None, StepModel | None] = {}

    def _asked(self, decision: LoggedDecision, name: str) -> float | None:
        find = self._reranking.tools.of(decision.catalog_hash).tool
        return asked_for(self._setup.config, Conversation(decision.state, find), tool) if (tool := find(name)) else None

    @cached_property
    def _examples(self) -> tuple[list[fit.Example], list[stops.StopExample], list[outlook.OutlookRun]]:
        successes = newest((e for e in self.episodes if e.ending.success and e.decisions), fit.MOST_DECISIONS)
        features, examples, ends, runs = list(self._setup.base.step_features), [], [], []
        for done, (episode, record, moves) in enumerate(revisit(self._log, successes, self._now)):
            self._progress("Reading successes", done, len(successes))
            whole, described = stops.to_the_end(record, moves), []
            for move in whole or moves:
                if move.decision:
                    decision_features = self._untrained.describe(move.ranking, move.state, move.decision.model_hash)
                    examples.append(fit.example_of(move, decision_features, features, episode.task, 1.0))
                    ends += [stops.stop_example(move, decision_features, episode.task)] if whole else []
                    described.append((move, decision_features))
            runs.append(outlook.run_of(episode, described))
        return [example for example in examples if example], ends, [run for run in runs if run]

    def _outside(self, steps: Steps, block: int | None) -> Steps:
        return steps if block is None else steps.only([self.blocks.get(task) != block for task in steps.tasks])

    def _value(self, block: int | None) -> StepModel | None:
        if block not in self._values:
            self._values[block] = train_steps(self._outside(self._credited, block), self._setup.risk_signals)
        return self._values[block]

    def train(self, parts: Sequence[str], without: int | None = None) -> Learned:
        """On all but one block's tasks, or on all."""
        setup, learned = self._setup, self._untrained
        if "fit" in parts:
            held_out = {task for task, block in self.blocks.items() if block == without}
            examples, ends, runs = self._examples
            examples, features = [one for one in examples if one.task not in held_out], list(setup.base.step_features)
            if fitted := fit.train_fit(examples, features, setup.risk_signals):
                ends = [one for one in ends if one.task not in held_out]
                ahead = outlook.train_outlook([run for run in runs if run.task not in held_out])
                learned = replace(learned, fit=replace(fitted, stops=stops.train_stops(ends), outlook=ahead))
        if "value" in parts:
            learned = replace(learned, value=self._value(without))
        if "mishap" in parts:
            calls = self._outside(self._mishaps, without)
            learned = replace(learned, mishap=train_steps(calls, setup.risk_signals, of_mishaps=True))
        if "harm" in parts:
            learned = replace(learned, harm=self.harm.train(without))
        if "delegation" in parts:
            learned = replace(learned, delegation=self.delegation.train(without))
        return learned

    def mark(self, *models: evaluation.ByTask) -> list[evaluation.Marks]:
        ended = sorted(self.held_out, key=lambda episode: episode.ending.success is None)
        expectation = evaluation.Expectation(
            self._states, lambda task: self._value(self.blocks[task]), self._scale.spread
        )
        tested = newest(ended, evaluation.MOST_DECISIONS)
        return evaluation.mark(self._log, tested, models, self._reranking, expectation, self._now, self._progress)

    def fit_loss(self, before: evaluation.ByTask, after: evaluation.ByTask) -> Comparison | None:
        tested = newest((episode for episode in self.held_out if episode.ending.success), evaluation.MOST_DECISIONS)
        marks = evaluation.mark(self._log, tested, (before, after), self._reranking, None, self._now, self._progress)
        return evaluation.compare_marks(*marks).get("fit_loss")

    def errors(self, part: str, before: evaluation.ByTask, after: evaluation.ByTask) -> Comparison | None:
        """Of `value` or `mishap`, on the held-out steps."""
        every = self._credited.departures() if part == "value" else self._mishaps
        held_out = {episode.key for episode in self.held_out}
        steps = every.only([key in held_out for key in every.keys])
        blocks = np.array([self.blocks[task] for task in steps.tasks])
        predictions = np.zeros((2, len(blocks)))
        for block in set(blocks.tolist()):
            own = steps.only((blocks == block).tolist())
            for side, of_task in enumerate((before, after)):
                model = getattr(of_task(own.tasks[0]), part)
                predictions[side, blocks == block] = model.predict(own.rows) if model else self._blind(part, block, own)
        return evaluation.compare_errors(steps, *predictions.tolist())

    def _blind(self, part: str, block: int, steps: Steps) -> Floats | float:
        """The best guess without seeing the step, so that no model gets credit for knowing the state or the mean."""
        if part != "value":
            others = self._outside(self._mishaps, block)
            return float(np.average(others.target, weights=others.weight)) if others.tasks else 0.0
        if block not in self._blind_models:
            self._blind_models[block] = train_steps(self._outside(self._credited, block), {}, of_state=True)
        model = self._blind_models[block]
        guessed = model.predict(steps.states) if model else 0.0
        # Where the state has nothing left to tell, 0 is the harder guess to beat.
        return guessed if steps.weight @ (steps.target - guessed) ** 2 < steps.weight @ steps.target**2 else 0.0

    def compare(
        self, before: evaluation.ByTask, after: evaluation.ByTask, marks: Sequence[evaluation.Marks] = ()
    ) -> JsonObject:
        marks = marks or self.mark(before, after)
        found = evaluation.compare_marks(*marks) | {
            part: self.errors(part, before, after) for part in ("value", "mishap")
        }
        found["harm"] = self.harm.errors(lambda task: before(task).harm, lambda task: after(task).harm)
        found["delegation"] = self.delegation.errors(lambda t: before(t).delegation, lambda t: after(t).delegation)
        return {
            "trajectories": len(self.held_out),
            "tasks": len({episode.task for episode in self.held_out}),
            "measures": {name: asdict(one) for name, one in found.items() if one},
            "estimates": evaluation.estimates(*marks),
        }
