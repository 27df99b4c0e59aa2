"""The shield over calls that name an entry of an earlier result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rsta.core.inventory import Candidate
from rsta.core.state import State
from rsta.principal.items import ItemFacts
from rsta.principal.reranker import Judged
from rsta.principal.slates import items_in, named_by

_RESULTS, _ENTRIES = 10, 200


def listed_in(state: State) -> dict[str, ItemFacts]:
    """The items that the latest results listed, by id."""
    results = [step.content for _, step in state.steps[-_RESULTS:] if not step.failed]
    return dict(list(items_in(results).items())[-_ENTRIES:])


def with_fits_traded(acts: Sequence[Candidate], listed: Mapping[str, ItemFacts], judged: Judged) -> list[Candidate]:
    """Rivals for one need trade their chances, so the service still decides which need and which tool come next."""
    places = {judged.items[at].id: (place, judged.verdicts[at].need) for place, at in enumerate(judged.order)}
    rivals: dict[object, list[tuple[int, int]]] = defaultdict(list)
    for at, act in enumerate(acts):
        if not (act.item or act.proposed) and len(named := named_by(act.parameters, listed)) == 1:
            place, need = places[named[0].id]
            rivals[act.object, need].append((place, at))
    traded = list(acts)
    for own in rivals.values():
        for (_, at), fit in zip(sorted(own), sorted((acts[at].fit for _, at in own), reverse=True), strict=True):
            traded[at] = replace(acts[at], fit=fit)
    return traded
