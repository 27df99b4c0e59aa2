"""Puts values that a chat model wrote into the calls that lacked them, if they can be trusted that far."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from rsta.candidates.context import Context
from rsta.candidates.proposals import with_proposals
from rsta.candidates.reads import with_reads
from rsta.core.inventory import Candidate, Inventory
from rsta.core.slates import Call, Evidence
from rsta.core.tools import Tool
from rsta.core.values import Json, canonical, flaw

BY_THE_MODEL = Evidence(source="chat_model", label="written by the chat model")


def call_of(act: Candidate) -> str:
    """Names a call across two rankings of one situation, in which its position may differ."""
    return canonical([act.object, act.parameters])


def filled(act: Candidate, texts: Mapping[str, str], tool: Tool, context: Context) -> Candidate | None:
    """The act with those of the values that it lacks, that fit the schema, and that are no made-up ids.

    None if that leaves none. It keeps the act's place with the model: it is no proposal of the agent's.
    """
    shown = act.public("")
    values = {name: _value(text, shown.missing[name].type) for name, text in texts.items() if name in shown.missing}
    values = {name: value for name, value in values.items() if value not in (None, "") and not flaw(value)}
    problems = tool.problems(shown.parameters | values)
    values = {name: value for name, value in values.items() if name not in problems and "" not in problems}

    def examined() -> Candidate:
        call = Call(object=tool.name, parameters=shown.parameters | values)
        return with_proposals([], [call], context.tools, [tool], context.state_as_calls)[0][0]

    for name in examined().unsourced:
        values.pop(name, None)
    if not values:
        return None
    return replace(
        examined(),
        reasons=act.reasons,
        missing={name: lack for name, lack in shown.missing.items() if name not in values},
        evidence=shown.evidence | dict.fromkeys(values, BY_THE_MODEL),
        row=act.row,
        fit=act.fit,
        proposed=False,
        unsourced=(),
    )


def _value(text: str, type: str) -> Json:
    if type != "string":
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


@dataclass(frozen=True)
class FillStage:
    """The first stage of a second ranking, so that signals, rules and scores are those of the filled calls."""

    calls: Mapping[str, Candidate]
    """By `call_of` the act that each replaces."""

    def apply(self, inventory: Inventory, context: Context) -> Inventory:
        acts = list(inventory)
        for at, act in enumerate(acts):
            if inventory.matched and not act.ruled_out and (new := self.calls.get(call_of(act))):
                retrieved, state = inventory.matched.retrieved, context.state_as_calls
                [acts[at]] = with_reads(
                    [replace(new, row=act.row)], context.tools, retrieved, inventory.groundings, state
                )
        return replace(inventory, candidates=acts)
