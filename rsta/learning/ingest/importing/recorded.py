"""Ranks one moment of a run, and puts into the inventory what was recorded about it."""

from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.context import Context
from rsta.candidates.proposals import with_proposals
from rsta.core.errors import RequestError
from rsta.core.inventory import Candidate, Inventory, Ranking
from rsta.core.state import Step
from rsta.core.values import JsonObject, same_value
from rsta.learning.ingest.importing.runs import Given, RecordedCandidate
from rsta.oversight.interventions import checkers_for
from rsta.oversight.stages import OversightStage, SignalStage
from rsta.pipeline import FixedProposer, LivePipeline

_RECORDED = "Recorded in an imported run"
_ROUNDING = 0.01


class RecordedMoment:
    """Makes the decision that rsta would have logged at one moment of a recorded run.

    Just before a call. The call itself is looked at only once the ranking is made.
    """

    def __init__(self, pipeline: LivePipeline, context: Context) -> None:
        # Nobody was shown these orders, so the user's own ranker has no part in them.
        self._pipeline = replace(pipeline, rerankers=())
        self._context, self._action_space, self._state = context, context.tools, context.state

    def decide(self, step: Step, given: Given) -> tuple[Ranking, dict[int, float]]:
        """The ranking, and by position the recorded probability of each call."""
        made = RecordedCandidate(object=step.object, parameters=step.parameters, signals=given.signals)
        if given.inventory:
            ranking, taken = self._as_given(given.inventory, made)
        else:
            ranking, taken = self._with_call(self._pipeline.rank(self._context), made)
        chances = {at: c.propensity for at, c in enumerate(given.inventory or ()) if c.propensity is not None}
        chances |= {} if given.propensity is None else {taken: given.propensity}
        if not chances:
            return ranking, {}
        if not chances.get(taken):
            raise RequestError(f"The call of {step.object} that was made needs a `propensity` above 0. Add it.")
        if (total := sum(chances.values())) > 1 + _ROUNDING:
            raise RequestError(f"The propensities before {step.object} add up to {total:.2f}. Make that at most 1.")
        return replace(ranking, order=[taken, *(at for at in ranking.order if at != taken)]), chances

    def _as_given(self, choices: Sequence[RecordedCandidate], made: RecordedCandidate) -> tuple[Ranking, int]:
        # Proposing them only makes sure that their tools are retrieved, and so have features.
        ranking = self._pipeline.rank(replace(self._context, proposed=[choice.call for choice in choices]))
        acts = self._judged([self._act(choice, ranking) for choice in choices], [c.signals for c in choices])
        return self._with_call(self._scored(ranking, acts), made)

    def _with_call(self, ranking: Ranking, made: RecordedCandidate) -> tuple[Ranking, int]:
        inventory = ranking.inventory
        taken = next((at for at in (*ranking.order, *range(len(inventory))) if _is_call(inventory[at], made)), None)
        if taken is None:
            extended = self._scored(ranking, [*inventory, *self._judged([self._act(made, ranking)], [made.signals])])
            scores = [*ranking.scores, extended.scores[-1]]
            return replace(ranking, inventory=extended.inventory, scores=scores), len(inventory)
        if not made.signals:
            return ranking, taken
        bare = replace(inventory[taken], hazards=(), requires=(), ruled_out=None, notes=())
        [act] = self._judged([bare], [bare.signals | made.signals])
        return self._scored(ranking, [*inventory[:taken], act, *inventory[taken + 1 :]]), taken

    def _scored(self, ranking: Ranking, inventory: list[Candidate]) -> Ranking:
        steps = replace(ranking.unranked(), candidates=inventory)
        return replace(self._pipeline, proposer=FixedProposer(steps), stages=()).rank(self._context)

    def _act(self, choice: RecordedCandidate, ranking: Ranking) -> Candidate:
        """Checked as a proposal is, but with none of the belief that a proposal gets."""
        action_space, objects = self._action_space, ranking.features.objects
        tools = list(filter(None, map(action_space.tool, [choice.object, *action_space.item_tools])))[::-1]
        [act], _ = with_proposals([], [choice.call], action_space, tools, self._state)
        row = objects.index(choice.object) if choice.object in objects else None
        return replace(act, row=row, proposed=False, reasons=(_RECORDED,))

    def _judged(self, acts: Sequence[Candidate], given: Sequence[JsonObject]) -> list[Candidate]:
        """With their signals, and what the rules and risks make of them."""
        pipeline, state = self._pipeline, self._state
        names = [name for act in acts for name in (act.object, act.tool) if name]
        tools = filter(
            None, map(self._action_space.tool, dict.fromkeys([*names, *checkers_for(pipeline.config, names)]))
        )
        groundings = {one.tool.name: one for one in pipeline.calls.ground(list(tools), state)}
        inventory = Inventory([replace(act, signals=rows) for act, rows in zip(acts, given, strict=True)], groundings)
        joining = SignalStage(pipeline.config, pipeline.signals)
        inventory = joining.apply(inventory, self._context)
        return OversightStage(pipeline.config, joining).apply(inventory, self._context).candidates[: len(acts)]


def _is_call(candidate: Candidate, made: RecordedCandidate) -> bool:
    named = made.object in (candidate.object, candidate.tool)
    return candidate.mode == "act" and named and same_value(candidate.parameters, made.parameters)


def was_added(step: Candidate) -> bool:
    """Whether import put it into the inventory, because the run made a call that the pipeline did not offer."""
    return _RECORDED in step.reasons
