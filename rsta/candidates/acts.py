"""Turns grounded calls into `act` candidates."""

from collections import Counter
from dataclasses import replace

from rsta.candidates.catalog import Catalog
from rsta.candidates.reasons import reasons_for
from rsta.candidates.unserved import unserved_first
from rsta.core.inventory import Candidate
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.slates import Evidence
from rsta.core.state import State, Step
from rsta.core.values import same_value

_FAILURES_FORGIVEN = 2
"""A first failure is usually a wrong argument, which the next call mends."""
_FIT_PER_FAILURE = 0.25


def acts_of(catalog: Catalog, state: State, retrieved: Retrieved, groundings: list[Grounding]) -> list[Candidate]:
    failures = _failures_in_a_row(state)
    latest = {step.object: step for _, step in state.steps}
    acts = []
    for row, (grounding, reasons) in enumerate(
        zip(groundings, reasons_for(catalog, state, retrieved, groundings), strict=True)
    ):
        tool, trust = grounding.tool, 1.0
        if failures[tool.name] > _FAILURES_FORGIVEN:
            trust = _FIT_PER_FAILURE ** (failures[tool.name] - _FAILURES_FORGIVEN)
            reasons = (f"Its last {failures[tool.name]} calls failed", *reasons)
        own = [
            Candidate(
                "act",
                tool.name,
                call.parameters,
                effect=tool.effect,
                reasons=(*reasons, "Already called with these parameters") if call.repeat else reasons,
                missing=call.missing,
                evidence=call.evidence,
                unsure=call.unsure,
                row=row,
                fit=call.fit * trust,
            )
            for call in grounding.calls
        ]
        if (tried := latest.get(tool.name)) and tried.is_dry_run and not tried.failed:
            own = [_as_rehearsed(act, tried) for act in own]
        acts += unserved_first(own, state)
    return acts


def _as_rehearsed(act: Candidate, dry_run: Step) -> Candidate:
    """Grounding does not see a dry run, whose values are the very ones that the real call lacks."""
    given = dry_run.parameters
    if not all(same_value(given.get(name), value) for name, value in act.parameters.items()):
        return act
    filled = {name: given[name] for name in act.missing if name in given}
    evidence = act.evidence | dict.fromkeys(filled, Evidence(source="call", label="as in its dry run"))
    missing = {name: value for name, value in act.missing.items() if name not in filled}
    return replace(act, parameters=act.parameters | filled, evidence=evidence, missing=missing)


def _failures_in_a_row(state: State) -> Counter[str]:
    failures: Counter[str] = Counter()
    for _, step in state.steps:
        failures[step.object] = failures[step.object] + 1 if step.failed else 0
    return failures
