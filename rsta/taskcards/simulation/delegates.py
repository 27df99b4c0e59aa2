"""Delegates in a world. The inventory that all arms share has every way to delegate each call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

from rsta.candidates.context import Context
from rsta.config.delegates import Member
from rsta.config.schema import Config
from rsta.core.inventory import Candidate, Ranking, order
from rsta.core.slates import Delegate
from rsta.gateway.delegation.track_record import Snapshot
from rsta.gateway.delegation.ways import can_be_delegated, delegated
from rsta.rankers.learned.model import Learned

_SHARE = 0.5


def with_every_way(ranking: Ranking, members: Mapping[str, Member]) -> Ranking:
    """The ways come last, so that all other steps keep their positions. Those are then the agent's own to take."""
    if not members:
        return ranking
    inventory, scores = list(ranking.inventory), list(ranking.scores)
    checks = {step.object for step in inventory if step.mode == "verify"}
    for at, step in enumerate(ranking.inventory):
        for way in _ways(step.object or "", members, step.object in checks) if can_be_delegated(step) else ():
            inventory.append(replace(step, delegate=way, stands_for=at, fit=_SHARE, match=0.0))
            scores.append(replace(scores[at], utility=min(scores[at].utility, scores[at].utility * _SHARE)))
    return replace(ranking, inventory=inventory, scores=scores, order=order(inventory, scores))


def _ways(tool: str, members: Mapping[str, Member], is_check: bool) -> Iterator[Delegate]:
    skilled = [name for name, member in members.items() if member.can(tool)]
    doers = [name for name in skilled if is_check or members[name].kind != "verifier"]
    yield from (Delegate(id=name, protocol="alone") for name in doers)
    for doer, critic in product(doers, (name for name in skilled if name not in doers)):
        yield Delegate(id=doer, protocol="critic", partners=(critic,))
    yield from (Delegate(id=first, protocol="vote", partners=tuple(rest)) for first, *rest in combinations(doers, 3))


@dataclass(frozen=True)
class Delegating:
    """Names delegates as a service does when all of them are free."""

    config: Config
    track_record: Snapshot
    learned: Learned | None

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        known = self.learned.delegation if self.learned else None
        return delegated(ranking, self.config.delegates, self.track_record, self.config.weights, known)


def shared_places(ranking: Ranking, kept: Sequence[int], shared: Sequence[Candidate]) -> list[int]:
    """An arm's order as positions in the shared inventory. `kept` are those of the steps that the arm began with."""
    ways = {(step.stands_for, step.delegate.key): at for at, step in enumerate(shared) if step.delegate}
    places = []
    for at in ranking.order:
        step = ranking.inventory[at]
        own = at if at < len(kept) else step.own if step.stands_for is None else step.stands_for
        if own is not None:
            places.append(ways.get((kept[own], step.delegate.key), kept[own]) if step.delegate else kept[own])
    return places
