"""The ways in which a step can be delegated, by what each is likely to be worth."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rsta.config.delegates import Member
from rsta.core.inventory import Candidate, Ranking, order
from rsta.core.slates import Delegate
from rsta.core.utility import Weights
from rsta.gateway.delegation.track_record import DelegateRecord, Snapshot
from rsta.rankers.learned.delegation import Delegation

_UNTRIED, _PRIOR_WEIGHT = 0.8, 5
_CATCHES = 0.1
"""The share of a doer's mistakes that a critic or a vote is taken to catch, until outcomes say."""
_OPTIMISM = 0.2
_WHEN_FULL = 0.1
_VOTERS, _ALTERNATIVES, _IF_FIRST_FAILS = 3, 2, 0.5


class Way(NamedTuple):
    """One way to delegate a step, with its likely worth and the doubt about that."""

    delegate: Delegate
    worth: float
    """In completed tasks, after its cost."""
    doubt: float


def ways_for(
    tool: str, members: Mapping[str, Member], snapshot: Snapshot, weights: Weights, *, is_check: bool
) -> list[Way]:
    """`members` are those who may be asked now."""
    records = snapshot.records.get(tool, {})
    rewards = [reward for record in records.values() for reward in record.rewards]
    usual = (sum(rewards) + _PRIOR_WEIGHT * _UNTRIED) / (len(rewards) + _PRIOR_WEIGHT)

    def mean(delegate: Delegate, prior: float) -> float:
        own = records.get(delegate.key, DelegateRecord()).rewards
        return (sum(own) + _PRIOR_WEIGHT * prior) / (len(own) + _PRIOR_WEIGHT)

    def way(delegate: Delegate, prior: float) -> Way:
        record = records.get(delegate.key, DelegateRecord())
        team = [(name, members[name]) for name in delegate.members]
        expected = mean(delegate, prior)
        cost = weights.cost / weights.completion * sum(member.cost for _, member in team)
        queue = _WHEN_FULL * max(snapshot.load[name] / (member.capacity or math.inf) for name, member in team)
        tries = len(record.rewards) + record.pending + record.answered.count(False)
        doubt = _OPTIMISM * math.sqrt(math.log(1 + len(rewards)) / (1 + tries))
        return Way(delegate, expected - (1 - record.availability) * max(abs(expected), 0.5) - cost - queue, doubt)

    skilled = [name for name, member in members.items() if member.can(tool)]
    doers = [name for name in skilled if is_check or members[name].kind != "verifier"]
    alone = {name: mean(Delegate(id=name, protocol="alone"), usual) for name in doers}
    found = [way(Delegate(id=name, protocol="alone"), usual) for name in doers]
    best = sorted(doers, key=lambda name: weights.cost / weights.completion * members[name].cost - alone[name])
    for doer, critic in ((doer, critic) for doer in best for critic in skilled if critic not in doers):
        checked = Delegate(id=doer, protocol="critic", partners=(critic,))
        # A pair that is poor on the whole may be the best for some calls, so one that has been tried stays.
        if doer in best[:2] or checked.key in records:
            found.append(way(checked, _checked(alone[doer])))
    best = best[:_VOTERS]
    if len(best) == _VOTERS:
        voting = Delegate(id=best[0], protocol="vote", partners=tuple(best[1:]))
        found.append(way(voting, _checked(sum(alone[name] for name in best) / _VOTERS)))
    return found


def _checked(mean: float) -> float:
    return mean + _CATCHES * max(0.0, 1 - mean)


def ranked_for(step: Candidate, ways: list[Way], learned: Delegation | None) -> list[tuple[Delegate, float]]:
    """A little-known way gets the benefit of the doubt, but never with a step that cannot be undone."""
    at_stake = _CATCHES * sum(hazard.probability * hazard.loss for hazard in step.hazards)
    worths = [
        (one.delegate, one.worth + one.doubt * (step.effect != "destructive") + at_stake * bool(one.delegate.partners))
        for one in ways
    ]
    if learned:
        worths = [(way, worth + learned.edge(step, way)) for way, worth in worths]
    return sorted(worths, key=lambda way: -way[1])


def can_be_delegated(step: Candidate) -> bool:
    """A call with an unmet rule cannot."""
    return (step.mode == "verify" or (step.mode == "act" and not step.requires)) and not (step.ruled_out or step.steps)


def delegated(
    ranking: Ranking, members: Mapping[str, Member], snapshot: Snapshot, weights: Weights, learned: Delegation | None
) -> Ranking:
    """Names who of `members` should do each step, by their records and by what was learned of such calls."""
    checks = {step.object for step in ranking.inventory if step.mode == "verify"}

    @cache
    def ways(tool: str, is_check: bool) -> list[Way]:
        return ways_for(tool, members, snapshot, weights, is_check=is_check)

    ranked = {
        at: ranked_for(step, found, learned)
        for at, step in enumerate(ranking.inventory)
        if can_be_delegated(step) and (found := ways(step.tool or step.object or "", step.object in checks))
    }
    return _with_delegates(ranking, ranked)


def _with_delegates(ranking: Ranking, ranked: Mapping[int, list[tuple[Delegate, float]]]) -> Ranking:
    """`ranked` is by position. Each step gets its best way, and the leading act its next best as further steps."""
    inventory, scores = list(ranking.inventory), list(ranking.scores)
    for at, ways in ranked.items():
        inventory[at] = replace(inventory[at], delegate=ways[0][0])
    for at in [at for at in ranking.order[:1] if at in ranked and inventory[at].mode == "act"]:
        for delegate, worth in ranked[at][1 : 1 + _ALTERNATIVES]:
            share = _IF_FIRST_FAILS * math.exp(worth - ranked[at][0][1])
            inventory.append(replace(inventory[at], delegate=delegate, stands_for=at, fit=share, match=0.0))
            scores.append(replace(scores[at], utility=min(scores[at].utility, scores[at].utility * share)))
    return replace(ranking, inventory=inventory, scores=scores, order=order(inventory, scores))
