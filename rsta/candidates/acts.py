"""Turns grounded calls into `act` candidates."""

from rsta.candidates.catalog import Catalog
from rsta.candidates.reasons import reasons_for
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.state import State


def acts_of(catalog: Catalog, state: State, retrieved: Retrieved, groundings: list[Grounding]) -> list[Candidate]:
    reasons = reasons_for(catalog, state, retrieved, groundings)
    return [
        Candidate(
            "act",
            grounding.tool.name,
            call.parameters,
            kind=grounding.tool.kind,
            effect=grounding.tool.effect,
            reasons=(*reasons[row], "Already called with these parameters") if call.repeat else reasons[row],
            missing=call.missing,
            evidence=call.evidence,
            row=row,
            fit=call.fit,
        )
        for row, grounding in enumerate(groundings)
        for call in grounding.calls
    ]
