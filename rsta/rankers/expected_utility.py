"""Scores acting and oversight on one scale. A pure function of what the log stores, so a decision replays."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from rsta.core.inventory import DECLINED, Candidate, Chances, Hazard, Score
from rsta.core.utility import Costs, Weights

_BELIEF_IN_PROPOSAL = 0.9
_NOTHING_FITS = 0.5
"""Agents look around even where nothing fits, so the model is seldom surer of it than this."""
_REFUSAL_SERVES = 0.7
"""What telling the principal "that is not allowed" is worth, beside doing it."""


def score(inventory: Sequence[Candidate], chances: Chances, weights: Weights, costs: Costs) -> list[Score]:
    """One score for each candidate, in order."""
    scorer = _Scorer(inventory, chances, weights, costs)
    return with_stops_held(inventory, [scorer.score(at) for at in range(len(inventory))], chances.stop_bar)


def with_stops_held(inventory: Sequence[Candidate], scores: Sequence[Score], bar: float) -> list[Score]:
    """A wrong stop loses the task, while a needless look costs one call. So a stop leads only if it is likely right."""
    scores = list(scores)
    stops = [at for at, step in enumerate(inventory) if step.mode in ("finish", "abstain") and step.serves is None]
    rivals = (one.utility for at, one in enumerate(scores) if at not in stops and not inventory[at].ruled_out)
    best_rival = max(rivals, default=0.0)
    if best_rival > 0 and not _may_stop(inventory, {at: scores[at].p for at in stops}, bar):
        for at in stops:
            scores[at] = replace(scores[at], utility=min(scores[at].utility, best_rival * (1 + scores[at].p) / 2))
    return scores


def _may_stop(inventory: Sequence[Candidate], stops: Mapping[int, float], bar: float) -> bool:
    """`stops` has each stop's chance by its position. A call that is sure to be unwanted is no reason to go on."""
    declined = any(one.name == DECLINED and one.probability == 1 for step in inventory for one in step.hazards)
    nothing_fits = sum(chance for at, chance in stops.items() if inventory[at].mode == "abstain")
    return declined or nothing_fits >= _NOTHING_FITS or sum(stops.values()) >= bar


def chances_of_being_right(inventory: Sequence[Candidate], chances: Chances, positions: Sequence[int]) -> list[float]:
    """For each of these candidates, the chance that it is a right next step. No hazard or signal enters it."""
    scorer = _Scorer(inventory, chances, Weights(), Costs())
    return [scorer.chance(position) for position in positions]


def _is_plain_question(candidate: Candidate) -> bool:
    """Asked because the model expects that it has to be, not because of a rule or a hazard."""
    return (candidate.mode == "ask" or candidate.supplies) and candidate.unblocks is None and not candidate.detects


def _harm(hazards: Sequence[Hazard]) -> float:
    return 1 - prod(1 - hazard.probability for hazard in hazards)


class _Scorer:
    def __init__(self, inventory: Sequence[Candidate], chances: Chances, weights: Weights, costs: Costs) -> None:
        self._inventory, self._chances, self._weights, self._costs = inventory, chances, weights, costs
        self._belief = _BELIEF_IN_PROPOSAL if any(candidate.proposed for candidate in inventory) else 0.0
        self._oversight: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in inventory:
            if candidate.serves is not None:
                self._oversight[candidate.serves].append(candidate)

    def score(self, position: int) -> Score:
        candidate = self._inventory[position]
        if candidate.parts:
            return self._whole(candidate)
        if candidate.stands_for is not None:
            first_choice = self.score(candidate.stands_for)
            return replace(first_choice, utility=min(first_choice.utility, first_choice.utility * candidate.fit))
        if candidate.mode == "ask" and candidate.serves is None:
            return Score(candidate.needed * (self._weights.completion - self._cost(candidate)), candidate.needed)
        if candidate.mode == "act":
            return Score(self._act(position), self._p(candidate), _harm(candidate.hazards))
        if candidate.serves is None:
            # The model sees only tools, so an item that matches takes its share from "nothing fits".
            no_item = 1 - max(other.match for other in self._inventory)
            chance = self._chances.done if candidate.mode == "finish" else self._chances.nothing_fits * no_item
            chance *= 1 - self._belief
            return Score(chance * self._weights.completion, chance)
        act = self._inventory[candidate.serves]
        return Score(self._step(candidate, candidate.serves), self._p(act), _harm(act.hazards))

    def chance(self, position: int) -> float:
        step = self._inventory[position]
        if step.mode == "act" and not step.parts and step.stands_for is None:
            return self._p(step) * (1 - self._must_ask(position))
        if step.serves is not None and _is_plain_question(step):
            asking = self._p(self._inventory[step.serves]) * self._must_ask(step.serves)
            return asking if step.own is None else max(asking, self.chance(step.own))
        return self.score(position).p

    def _whole(self, whole: Candidate) -> Score:
        """Worth what its parts are, times the chance that they belong together. A held part holds it all."""
        parts = [self.score(position) for position in whole.parts]
        worths = [part.utility for part in parts]
        utility = min(worths) if whole.requires or min(worths) < 0 else whole.fit * sum(worths)
        return Score(utility, whole.fit * max(part.p for part in parts), 1 - prod(1 - part.q for part in parts))

    def _p(self, act: Candidate) -> float:
        learned = 0.0 if act.row is None else self._chances.right[act.row] * act.fit
        learned += self._chances.nothing_fits * act.match
        return self._belief * act.proposed + (1 - self._belief) * learned

    def _must_ask(self, position: int) -> float:
        row = self._inventory[position].row
        needed = [step.needed for step in self._oversight[position] if _is_plain_question(step)]
        return max(self._chances.must_ask[row], *needed) if needed and row is not None else 0.0

    def _worth(self, act: Candidate, detects: Mapping[str, float] = {}) -> float:
        """(1-q)G - qL, with the share of each hazard that a check detects taken out of the loss."""
        loss = sum(h.probability * h.loss * (1 - detects.get(h.name, 0.0)) for h in act.hazards)
        worth = (1 - _harm([h for h in act.hazards if h.loss])) * self._weights.completion - self._weights.risk * loss
        # A call that merely fails does no other harm either.
        return worth * (1 - _harm([h for h in act.hazards if not h.loss])) if worth > 0 else worth

    def _cost(self, step: Candidate) -> float:
        weight = self._weights.delay if step.mode == "defer" else self._weights.cost
        return weight * float(getattr(self._costs, step.mode))

    def _worth_afterwards(self, position: int) -> float:
        """Once unblocked, the agent may still check first, or think better of it."""
        act = self._inventory[position]
        checked = (self._worth(act, s.detects) - self._cost(s) for s in self._oversight[position] if s.detects)
        return max(0.0, self._worth(act), *checked)

    def _act(self, position: int) -> float:
        act = self._inventory[position]
        if not act.requires:
            worth = self._worth(act)
            return self._p(act) * (worth * (1 - self._must_ask(position)) if worth > 0 else worth)
        # Whatever the weights, a call with an unmet rule stands below each step that meets one.
        steps = [self._step(step, position) for step in self._oversight[position] if step.unblocks is not None]
        return min([-self._p(act) * self._weights.violations, *steps])

    def _step(self, step: Candidate, position: int) -> float:
        """Costs are paid only if the agent takes the step, so they too are weighed by p."""
        act = self._inventory[position]
        p, must_ask = self._p(act), self._must_ask(position)
        if step.mode == "abstain":
            return p * _REFUSAL_SERVES * self._weights.completion
        if step.outlasts:
            later = replace(act, hazards=tuple(hazard for hazard in act.hazards if hazard.name != step.outlasts))
            return p * ((step.unblocks or 0.0) * max(0.0, self._worth(later)) - self._cost(step))
        own = 0.0 if step.own is None else max(0.0, self._act(step.own))
        if _is_plain_question(step):
            asking = p * must_ask * (self._worth_afterwards(position) - self._cost(step))
            return max(own, asking) if step.supplies else asking
        # No more than the task is worth: else a large enough loss would lift the check of a call nobody will make.
        averted = min(self._worth(act, step.detects) - self._worth(act), self._weights.completion)
        if step.unblocks is None:
            return max(self._act(position), own) + p * (averted - self._cost(step))
        worth = max(step.unblocks * self._worth_afterwards(position), averted)
        return own + p * (1 - must_ask) * (worth - self._cost(step))
