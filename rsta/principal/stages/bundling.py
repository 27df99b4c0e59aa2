"""Makes one step of several items' acts, after the rules have seen each."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from rsta.candidates.grounding.calls import missing_from
from rsta.candidates.items.acts import obstacle_to, quantity_parameter
from rsta.candidates.items.finding import FoundItem
from rsta.core.inventory import Candidate, Score
from rsta.core.retrieved import Grounding
from rsta.core.slates import Evidence, Part
from rsta.core.state import State
from rsta.core.tools import Tool
from rsta.core.values import shorten
from rsta.principal.bundles.assembly import Assembled
from rsta.principal.limits import amount_text

_DOUBTED = 0.2
_SURE = 0.95


def without_stray_quantity(grounding: Grounding, meant: Collection[int]) -> Grounding:
    """Grounding takes the 30 of "under $30" for a quantity, and gives that of "three pens" to the lamp as well."""
    name, calls = quantity_parameter(grounding.tool), []
    for call in grounding.calls:
        if name in call.parameters and call.parameters[name] not in list(meant):
            kept = {other: value for other, value in call.parameters.items() if other != name}
            evidence = {other: call.evidence[other] for other in kept}
            call = replace(call, parameters=kept, evidence=evidence, missing=missing_from(grounding.tool, kept))
        calls.append(call)
    return replace(grounding, calls=calls)


def with_quantity(act: Candidate, one: FoundItem, quantity: int, tool: Tool | None, state: State) -> Candidate:
    """An item's act for this many of it, ruled out if that many cannot be had."""
    name = (quantity_parameter(tool) if tool else None) or ""
    if (
        tool
        and name
        and (quantity > 1 or name in (*act.parameters, *act.missing))
        and not tool.problems({name: quantity})
    ):
        act = replace(
            act,
            parameters=act.parameters | {name: quantity},
            evidence=act.evidence | {name: Evidence(source="principal", label="the number asked for")},
            missing={other: value for other, value in act.missing.items() if other != name},
        )
    return replace(act, ruled_out=act.ruled_out or obstacle_to(one, {"quantity": quantity}, state))


def best_acts(inventory: Sequence[Candidate], scores: Sequence[Score]) -> dict[str, int]:
    """By item: its act with the likeliest tool, unless that is ruled out."""
    acts = [at for at, act in enumerate(inventory) if act.mode == "act" and act.item and act.effect != "read"]
    if not acts:
        return {}
    row = inventory[max(acts, key=lambda at: scores[at].p)].row
    own = sorted((at for at in acts if inventory[at].row == row), key=lambda at: scores[at].p)
    return {str(inventory[at].item["id"]): at for at in own if not inventory[at].ruled_out}


def with_bundle(
    inventory: Sequence[Candidate], assembled: Assembled, acts: Mapping[int, int], tool_of: Callable[[str], Tool | None]
) -> list[Candidate]:
    """`acts` gives the position of each good's act. Members are as likely as the likeliest item, and others less."""
    members = {acts[at]: quantity for at, quantity in assembled.chosen}
    fit, match = (max((getattr(inventory[at], name) for at in acts.values()), default=0.0) for name in ("fit", "match"))
    inventory = [replace(s, fit=fit, match=match) if at in members else _doubted(s) for at, s in enumerate(inventory)]
    steps = [part for at, quantity in members.items() for part in _parts(inventory[at], quantity, tool_of)]
    if len(steps) < 2:
        return inventory
    titles = ", ".join(shorten(str(inventory[at].item.get("title") or inventory[at].object), 40) for at in members)
    whole = Candidate(
        "act",
        f"bundle:{'+'.join(str(inventory[at].item['id']) for at in members)}",
        kind="bundle",
        effect="destructive" if any(inventory[at].effect == "destructive" for at in members) else "write",
        reasons=(titles, *([] if assembled.total is None else [f"The total is {amount_text(assembled.total)}"])),
        requires=tuple(dict.fromkeys(rule for at in members for rule in inventory[at].requires)),
        steps=tuple(steps),
        parts=tuple(at for at, quantity in members.items() for _ in _parts(inventory[at], quantity, tool_of)),
    )
    return [*inventory, whole]


def _parts(act: Candidate, quantity: int, tool_of: Callable[[str], Tool | None]) -> list[Part]:
    tool = tool_of(act.tool or act.object or "")
    counted = tool is not None and act.parameters.get(quantity_parameter(tool) or "") == quantity
    part = Part(
        object=act.object or "",
        parameters=act.parameters,
        tool=act.tool,
        missing=[*act.missing],
        requires=[*act.requires],
    )
    return [part] * (1 if counted else quantity)


def with_question(inventory: Sequence[Candidate], question: str, reason: str, *, bundle: bool) -> list[Candidate]:
    """The inventory with a question for the principal added, and the other steps doubted."""
    ask = Candidate(
        "ask", None, kind="bundle" if bundle else "item", reasons=(reason,), question=question, needed=_SURE
    )
    doubted = [replace(step, fit=step.fit * _DOUBTED, match=step.match * _DOUBTED) for step in inventory]
    return [*doubted, replace(ask, match=_SURE)]


def _doubted(step: Candidate) -> Candidate:
    is_rival = step.mode == "act" and step.item and not step.proposed
    return replace(step, fit=step.fit * _DOUBTED, match=step.match * _DOUBTED) if is_rival else step
