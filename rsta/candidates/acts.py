"""Turns grounded calls and the agent's proposals into `act` candidates."""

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


def acts_of(catalog: Catalog, retrieved: Retrieved, groundings: list[Grounding]) -> list[Candidate]:
    reasons = reasons_for(catalog, retrieved, groundings)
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


def with_proposals(
    acts: list[Candidate], proposals: Sequence[Call], catalog: Catalog, tools: Sequence[Tool], state: State
) -> tuple[list[Candidate], list[str]]:
    """A proposal takes the place of an equal act. Also returns warnings about the proposals that cannot run."""
    rows = {tool.name: row for row, tool in enumerate(tools)}
    proposed, warnings = [], []
    for call in proposals:
        if call.object not in rows:
            name = shorten(call.object, 80)
            warnings.append(f"The proposed {name} is not on offer.{did_you_mean(name, catalog.rows)}")
            proposed.append(Candidate("act", call.object, call.parameters, ruled_out="No such tool or item"))
            continue
        tool = tools[rows[call.object]]
        problems = [f"{name or 'the call'}: {problem}" for name, problem in tool.problems(call.parameters).items()]
        warnings += [f"The proposed {tool.name} does not fit its schema ({problem})." for problem in problems[:2]]
        missing = missing_from(tool, call.parameters)
        evidence = {name: _source(value, state) for name, value in call.parameters.items()}
        identifiers = [p.name for p in tool.parameters if p.name in evidence and slot_of(p).role == Role.IDENTIFIER]
        act = Candidate(
            "act",
            tool.name,
            call.parameters,
            kind=tool.kind,
            effect=tool.effect,
            reasons=("Proposed by the agent",),
            missing=missing,
            evidence=evidence,
            row=rows[call.object],
            proposed=not problems and not missing,
            unsourced=tuple(name for name in identifiers if evidence[name].source == "proposal"),
        )
        proposed.append(replace(act, fit=0.05, reasons=(f"Proposed, but invalid: {problems[0]}",)) if problems else act)
    others = [
        a for a in acts if not any(a.object == p.object and same_value(a.parameters, p.parameters) for p in proposed)
    ]
    return [*proposed, *others], warnings


def _source(value: Json, state: State) -> Evidence:
    """Where a proposed value stands in the trajectory. The agent's own words are no source."""
    texts = [identity(element) for element in (value if isinstance(value, list) else [value])][:20]
    patterns = [
        re.compile(rf"(?<![A-Za-z0-9]){re.escape(text.lstrip('#')[:200])}(?![A-Za-z0-9])", re.I) for text in texts
    ]
    places = [(compact(state.principal), Evidence(source="profile", label="the principal's profile"))]
    for event in state.events:
        if isinstance(event, Step) and not event.failed:
            result = event.result if isinstance(event.result, str) else compact(event.result)
            places.append((result, Evidence(source="result", label=event.object)))
        elif not isinstance(event, Step) and event.speaker != "agent":
            places.append((event.text, Evidence(source="principal", label="said in the conversation")))
    found = [next((e for text, e in reversed(places) if pattern.search(text)), None) for pattern in patterns]
    return found[0] if found and found[0] and all(found) else Evidence(source="proposal", label="the agent's own")
