"""Turns grounded calls into `act` candidates."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.calls import missing_from
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.slots import Role, slot_of
from rsta.candidates.reasons import reasons_for
from rsta.core.errors import did_you_mean
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.slates import Call, Evidence
from rsta.core.state import State, Step
from rsta.core.tools import Tool
from rsta.core.values import Json, compact, same_value, shorten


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
