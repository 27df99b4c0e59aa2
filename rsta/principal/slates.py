"""Reorders a slate that someone else's service made."""

from collections.abc import Callable, Mapping, Sequence

from rsta.core.slates import Intervention
from rsta.core.values import Json
from rsta.principal.items import ItemFacts, listings
from rsta.principal.reranker import Judged
from rsta.principal.scoring import Tier


def items_in(results: Sequence[Json]) -> dict[str, ItemFacts]:
    """By id, in the order in which they were first listed."""
    return {item.id: item for result in results for listing in listings(result) for item in map(ItemFacts, listing)}


def named_by(parameters: Mapping[str, Json], known: Mapping[str, ItemFacts]) -> list[ItemFacts]:
    """A small number is an id only under a name that says so."""
    return [
        known[str(value)]
        for name, given in parameters.items()
        for value in (given[:100] if isinstance(given, list) else [given])
        if str(value) in known
        and (not str(value).isdigit() or any(word in name.lower() for word in ("id", "sku", "item", "product")))
    ]


def item_of(step: Intervention, known: Mapping[str, ItemFacts]) -> ItemFacts | None:
    """The item that a step would take, if it takes one."""
    if step.mode != "act" or step.steps:
        return None
    if step.kind == "item":
        return known.get(step.object or "") or ItemFacts(
            {"id": step.object, "title": next(iter(step.reasons), step.object)}
        )
    return next(iter(named_by(step.parameters, known)), None)


def reordered(
    steps: Sequence[Intervention], known: Mapping[str, ItemFacts], judge: Callable[[list[ItemFacts]], Judged]
) -> tuple[list[int], Judged, list[int]]:
    """The new order; the verdicts; and the place of the step that each is about.

    Steps about items trade places, and those that break a limit go last. Every other step keeps its place.
    """
    about = {at: item for at, step in enumerate(steps) if (item := item_of(step, known))}
    places, judged = list(about), judge(list(about.values()))
    traded = dict(zip(places, (places[at] for at in judged.order), strict=True))
    broken = {places[at] for at, one in enumerate(judged.verdicts) if one.tier == Tier.BREAKS_A_LIMIT}
    wanted = sorted((traded.get(at, at) for at in range(len(steps))), key=lambda at: at in broken)
    required = [at for at, step in enumerate(steps) if step.mode != "act" and step.requires]
    order = [
        one for at in wanted for one in (*(check for check in required if check < at and steps[at].mode == "act"), at)
    ]
    return list(dict.fromkeys(order)), judged, places
