"""Puts two models to the same held-out trajectories."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rsta.candidates.context import Context
from rsta.config.rules import Risk
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Ranking
from rsta.core.values import JsonObject, canonical
from rsta.learning.train.episodes import Episode, Progress, revisit
from rsta.learning.train.estimators import Comparison, EstimatedRun, LedSlate, compare, estimate, terms
from rsta.learning.train.fit import called_row
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.logged_tools import LoggedTools
from rsta.learning.train.stops import stops, to_the_end
from rsta.learning.train.value import Steps, state_fold
from rsta.oversight.added_risks import with_risks
from rsta.oversight.context import RuleContext
from rsta.rankers.expected_utility import score
from rsta.rankers.learned.features import DecisionFeatures, action_of
from rsta.rankers.learned.harm import without_learned
from rsta.rankers.learned.model import Learned
from rsta.rankers.learned.value import StepModel
from rsta.rankers.serving import with_learned_risks
from rsta.sources.signals.sources import UNAVAILABLE
from rsta.store.decisions import LoggedDecision
from rsta.store.log import Log

ByTask = Callable[[str], Learned]
"""A model that has not seen the task."""

MOST_DECISIONS = 4_000
_MARKS = {"fit": True, "fit_first": True, "fit_loss": False, "violations": False}
"""Whether more is better."""


@dataclass(frozen=True)
class Expectation:
    """Predicts the utility after a step, for the doubly robust estimate.

    It needs to be out of fold, but not to be right.
    """

    states: Mapping[int, StepModel]
    steps: Callable[[str], StepModel | None]
    scale: float

    def after(self, task: str, decision_features: DecisionFeatures, steps: Sequence[Candidate]) -> list[float]:
        state, value = self.states.get(state_fold(task)), self.steps(task)
        usual = float(state.predict([decision_features.before_choice()])[0]) if state else 0.0
        added = value.predict([decision_features.step(step) for step in steps]) if value else np.zeros(len(steps))
        return list((self.scale * (usual + added)).tolist())


@dataclass(frozen=True)
class Reranking:
    """Ranks logged decisions again as other models would, under the operator's present weights, rules and risks."""

    config: Config
    tools: LoggedTools

    def by(self, decision: LoggedDecision, models: Sequence[Learned]) -> tuple[DecisionFeatures, list[Ranking]]:
        """The features of the last model, which is the one under test, and each model's ranking."""
        bare = replace(decision.ranking, inventory=without_learned(decision.ranking.inventory))
        features_by_view: dict[object, DecisionFeatures] = {}
        rankings: dict[object, Ranking] = {}
        keys = []
        for model in models:
            view = model.base.hash, str(model.risk_signals), id(model.checks), id(model.harm)
            features = features_by_view[view] = features_by_view.get(view) or self._features(decision, bare, model)
            keys.append(key := (view, *(id(getattr(model, part)) for part in (*model.parts, "constants", "routines"))))
            rankings[key] = rankings.get(key) or self._ranked(features, model)
        return features, [rankings[key] for key in keys]

    def _ranked(self, features: DecisionFeatures, model: Learned) -> Ranking:
        """In the order that it would serve, with the chances of its fit: a routine is advice, and foretells nothing."""
        weights, costs, fitted = self.config.weights, self.config.costs, model.fitted(features)
        ranking = model.rerank(features, weights, costs, fitted)
        return replace(ranking, scores=score(ranking.inventory, fitted, weights, costs)) if model.routines else ranking

    def _features(self, decision: LoggedDecision, ranking: Ranking, model: Learned) -> DecisionFeatures:
        if model.harm:
            context = Context(decision.state, self.tools.of(decision.catalog_hash))
            ranking = with_learned_risks(ranking, context, model.harm, self.config.risks, self._add_risks)
        return model.describe(ranking, decision.state, decision.model_hash)

    def _add_risks(self, steps: Sequence[Candidate], risks: Sequence[Risk], context: Context) -> list[Candidate]:
        """The log has no signals for a check that it never offered, so a rule that needs them holds that check."""
        state, ledger = context.state_as_calls, context.ledger
        rule_context = RuleContext(self.config, state, ledger, context.tools.tool, lambda *_: UNAVAILABLE)
        return with_risks(steps, risks, rule_context, lambda *_: {})


@dataclass
class Marks:
    """One model's results on held-out trajectories: by measure, each one's amount and weight."""

    tasks: list[str] = field(default_factory=list)
    sums: dict[str, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))
    runs: list[EstimatedRun] = field(default_factory=list)


def identity(step: Candidate) -> tuple[str, str | None, str]:
    """What makes two steps the same: their action, object and parameters."""
    return action_of(step), step.object, canonical(step.parameters)


def mark(
    log: Log,
    episodes: Sequence[Episode],
    models: Sequence[ByTask],
    reranking: Reranking,
    expectation: Expectation | None,
    now: float,
    progress: Progress,
) -> list[Marks]:
    """Without an expectation, utility is not estimated."""
    marks = [Marks() for _ in models]
    for done, (episode, record, moves) in enumerate(revisit(log, episodes, now)):
        progress("Testing", done, len(episodes))
        utility = episode.ending.utility if episode.explored and expectation else None
        moves = to_the_end(record, moves) or moves
        decisions = [move.decision for move in moves if move.decision] if utility is None else record.decisions
        own_models = [of_task(episode.task) for of_task in models]
        ranked = {decision.slate_id: reranking.by(decision, own_models) for decision in decisions}
        for side, own in enumerate(marks):
            own.tasks.append(episode.task)
            _mark_moves(episode, [(m, ranked[m.decision.slate_id][1][side]) for m in moves if m.decision], own)
        if expectation and utility is not None:
            choices = [
                _choices(d, *ranked[d.slate_id], episode.task, expectation) for d in decisions if d.ranking.order
            ]
            for side, own in enumerate(marks):
                own.runs.append(EstimatedRun(episode.task, utility, [of_models[side] for of_models in choices]))
    return marks


def _mark_moves(episode: Episode, moves: Sequence[tuple[TakenStep, Ranking]], marks: Marks) -> None:
    places, surprises, agreed = [], [], []
    whole = bool(moves) and stops(moves[-1][0])
    for move, ranking in moves:
        if episode.ending.success and (row := -1 if whole and stops(move) else called_row(move)) is not None:
            # The last is that of stopping, which competes only where the log would have shown it.
            chances = np.zeros(len(ranking.features.objects) + 1)
            for act, scored in zip(ranking.inventory, ranking.scores, strict=True):
                if act.mode == "act" and act.row is not None:
                    chances[act.row] = max(chances[act.row], scored.p)
                elif whole and act.object is None:
                    chances[-1] += scored.p
            places.append(1 / int((chances >= chances[row]).sum()))
            surprises.append(-np.log(max(chances[row] / max(chances.sum(), 1e-300), 1e-4)))
        lead = ranking.inventory[ranking.order[0]] if ranking.order else None
        if lead and action_of(lead) == action_of(move.step):
            agreed.append(float(move.violation or episode.ending.violations > 0))
    firsts = [float(place == 1) for place in places]
    for name, values in zip(_MARKS, (places, firsts, surprises, agreed), strict=True):
        marks.sums[name].append((float(np.mean(values)), 1.0) if values else (0.0, 0.0))


def _choices(
    decision: LoggedDecision,
    decision_features: DecisionFeatures,
    rankings: Sequence[Ranking],
    task: str,
    expectation: Expectation,
) -> list[LedSlate]:
    inventory, led = decision.ranking.inventory, decision.ranking.order[0]
    chances = decision.policy.lead_chances or {led: 1.0}
    drawable = {identity(inventory[at]) for at in chances}
    leads = [identity(ranking.inventory[ranking.order[0]]) for ranking in rankings]
    logged = identity(inventory[led])
    steps = {lead: r.inventory[r.order[0]] for lead, r in zip(leads, rankings, strict=True)} | {logged: inventory[led]}
    expected = dict(zip(steps, expectation.after(task, decision_features, list(steps.values())), strict=True))
    # An imported run may give only the chance of what it did, and then anything else was possible.
    open_ended = sum(chances.values()) < 1 - 1e-6
    return [
        LedSlate(
            ratio=1 / chances.get(led, 1.0) if lead == logged else 0.0,
            possible=open_ended or lead in drawable,
            expected_as_logged=expected[logged],
            expected_as_wanted=expected[lead],
        )
        for lead in leads
    ]


def compare_marks(before: Marks, after: Marks) -> dict[str, Comparison | None]:
    """Compares two models on each measure."""
    found = {
        name: compare(before.tasks, np.hstack([before.sums[name], after.sums[name]]), more_is_better=more)
        for name, more in _MARKS.items()
        if before.tasks
    }
    values = [(terms(one)[1], 1, terms(other)[1], 1) for one, other in zip(before.runs, after.runs, strict=True)]
    return found | {"utility": compare([run.task for run in before.runs], np.array(values), more_is_better=True)}


def estimates(before: Marks, after: Marks) -> JsonObject:
    """The estimated utility under each of two models."""
    return {"before": estimate(before.runs), "after": estimate(after.runs)}


def compare_errors(steps: Steps, before: Sequence[float], after: Sequence[float]) -> Comparison | None:
    """Squared errors of two predictions of the steps' targets."""
    errors = [steps.weight * (steps.target - np.asarray(predicted)) ** 2 for predicted in (before, after)]
    values = np.column_stack([errors[0], steps.weight, errors[1], steps.weight])
    return compare(steps.tasks, values, more_is_better=False)
