"""Turns the calls that the agent has in mind into `act` candidates, with their parameters unchanged."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.grounding.calls import missing_from
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.slots import Role, slot_of
from rsta.candidates.items.acts import obstacle_to
from rsta.candidates.items.finding import FoundItem, look_up
from rsta.candidates.items.item_tools import item_tools
from rsta.candidates.items.named import Basket
from rsta.core.errors import did_you_mean
from rsta.core.inventory import Candidate
from rsta.core.slates import Call, Evidence
from rsta.core.state import State, Step
from rsta.core.tools import Tool
from rsta.core.values import Json, compact, same_value, shorten
from rsta.sources.tools.statements import effect_of

_INVALID_FIT = 0.05
_NEVER_MADE_UP = (Role.IDENTIFIER, Role.EMAIL, Role.URL, Role.MONEY)
"""In a call that cannot be undone. An agent rightly words a message, or works out a date or a path."""


def with_proposals(
    acts: list[Candidate], proposals: Sequence[Call], action_space: ActionSpace, tools: Sequence[Tool], state: State
) -> tuple[list[Candidate], list[str]]:
    """A proposal takes the place of an equal act. Also returns warnings about the proposals that cannot run."""
    rows = {tool.name: row for row, tool in enumerate(tools)}
    proposed, warnings = [], []
    for call in proposals:
        if call.object in rows:
            act, problems = _call(call, rows[call.object], tools[rows[call.object]], state, acts)
            warnings += [f"The proposed {call.object} does not fit its schema ({problem})." for problem in problems[:2]]
            proposed.append(_with_its_items(act, tools[rows[call.object]], action_space, state))
        elif found := look_up(action_space.item_indexes, call.object):
            proposed.append(_item(call, found, tools, state))
        else:
            name = shorten(call.object, 80)
            warnings.append(f"The proposed {name} is not on offer.{did_you_mean(name, action_space.catalog.rows)}")
            proposed.append(Candidate("act", call.object, call.parameters, ruled_out="No such tool or item"))
    return [*proposed, *(act for act in acts if not any(_same_call(act, other) for other in proposed))], warnings


def _same_call(act: Candidate, proposal: Candidate) -> bool:
    named = proposal.object in (act.object, act.tool)
    return named and same_value(act.parameters, proposal.parameters)


def _call(call: Call, row: int, tool: Tool, state: State, acts: list[Candidate]) -> tuple[Candidate, list[str]]:
    problems = [f"{name or 'the call'}: {problem}" for name, problem in tool.refusals(call.parameters).items()]
    missing = missing_from(tool, call.parameters)
    evidence = {name: _source(value, state) for name, value in call.parameters.items()}
    roles = _NEVER_MADE_UP if tool.effect == "destructive" else (Role.IDENTIFIER,)
    identifiers = [p.name for p in tool.parameters if call.parameters.get(p.name) and slot_of(p).role in roles]
    grounded = next((act for act in acts if act.row == row), None)
    if grounded:
        missing = {name: grounded.missing.get(name, plain) for name, plain in missing.items()}
    stated = [
        name
        for name, value in (grounded.parameters.items() if grounded else ())
        if name in evidence
        and type(value) in (int, float)
        and grounded
        and grounded.evidence[name].source == "principal"
    ]
    act = Candidate(
        "act",
        tool.name,
        call.parameters,
        effect=effect_of(tool, call.parameters),
        reasons=(f"Proposed, but invalid: {problems[0]}" if problems else "Proposed by the agent",),
        missing=missing,
        evidence=evidence,
        row=row,
        fit=_INVALID_FIT if problems else 1.0,
        proposed=not problems and not missing,
        unsourced=tuple(name for name in dict.fromkeys([*identifiers, *stated]) if evidence[name].source == "proposal"),
    )
    return act, problems


def _with_its_items(act: Candidate, tool: Tool, action_space: ActionSpace, state: State) -> Candidate:
    """A call that names items answers to their stock, permission and price."""
    basket = Basket.of(action_space.item_indexes, tool, act.parameters)
    if not basket.items:
        return act
    in_catalog = {one.path[0] for one in basket.mentions} - {one.path[0] for one in basket.mentions if not one.found}
    return replace(
        act,
        item=basket.items[0].item,
        ruled_out=None if tool.effect == "read" else basket.obstacle(state.principal),
        unsourced=tuple(name for name in act.unsourced if name not in in_catalog),
    )


def _item(call: Call, found: FoundItem, tools: Sequence[Tool], state: State) -> Candidate:
    """It answers to the rules of the tool that would take it."""
    taking = item_tools(tools, found.columns)
    item_tool = next((tool for tool in tools if tool.name in taking and tool.effect != "read"), None)
    return Candidate(
        "act",
        call.object,
        call.parameters,
        kind="item",
        effect=item_tool.effect if item_tool else "write",
        tool=item_tool.name if item_tool else None,
        reasons=("Proposed by the agent",),
        item=found.item,
        proposed=True,
        ruled_out=obstacle_to(found, call.parameters, state),
    )


def _pattern(value: Json) -> re.Pattern[str]:
    """1200 is also written 1,200 and $1200.00."""
    text = re.escape(identity(value).lstrip("#")[:200])
    if type(value) in (int, float) and re.fullmatch(r"\d+(\.\d+)?", identity(value)):
        whole, _, fraction = identity(value).partition(".")
        text = f"{int(whole):_}".replace("_", "[,.' ]?") + (f"[.,]{fraction}0*" if fraction else "")
    return re.compile(rf"(?<![A-Za-z0-9]){text}(?![A-Za-z0-9])", re.IGNORECASE)


def _source(value: Json, state: State) -> Evidence:
    """Where a proposed value stands in the trajectory. The agent's own words are no source."""
    patterns = [_pattern(element) for element in (value if isinstance(value, list) else [value])[:20]]
    places = [(compact(state.principal), Evidence(source="profile", label="the principal's profile"))]
    for event in state.events:
        if isinstance(event, Step) and not event.failed:
            result = event.result if isinstance(event.result, str) else compact(event.result)
            places.append((result, Evidence(source="result", label=event.object)))
        elif not isinstance(event, Step) and event.speaker != "agent":
            places.append((event.text, Evidence(source="principal", label="said in the conversation")))
    found = [next((e for text, e in reversed(places) if pattern.search(text)), None) for pattern in patterns]
    return found[0] if found and found[0] and all(found) else Evidence(source="proposal", label="the agent's own")
