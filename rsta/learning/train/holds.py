"""Reads off a trajectory how its held calls fared: whether an approval, a question, a check or a dry run freed them."""

from typing import NamedTuple

from rsta.core.approvals import call_key
from rsta.core.inventory import DECLINED
from rsta.rankers.learned.constants import need_met_by
from rsta.store.history import Recorded


class Hold(NamedTuple):
    tool: str
    need: str
    freed: bool


def holds_in(record: Recorded) -> list[Hold]:
    """One for each need of a call that a slate showed as held, if a later one or the gateway shows its end."""
    waiting: dict[str, tuple[str, set[str]]] = {}
    holds: list[Hold] = []
    for inventory in (decision.ranking.inventory for decision in record.decisions):
        needs: dict[int | None, set[str]] = {}
        for step in (step for step in inventory if step.requires):
            if need := need_met_by(step):
                needs.setdefault(step.serves, set()).add(need)
        for at, act in enumerate(inventory if needs or waiting else ()):
            if act.mode != "act" or act.missing or act.parts or act.stands_for is not None:
                continue
            tool = act.tool or act.object or ""
            key, now = call_key(tool, act.parameters), needs.get(at, set())
            refused = bool(act.ruled_out) or any(hazard.name == DECLINED for hazard in act.hazards)
            if key in waiting:
                before = waiting.pop(key)[1]
                # Of several needs, it is not known which one a refusal came from.
                settled = (before if len(before) == 1 else set()) if refused else before - now
                holds += [Hold(tool, need, not refused) for need in sorted(settled)]
            if now and not refused:
                waiting[key] = tool, now
    ran = {call_key(c.object, c.parameters) for c in record.calls if c.status == "ran" and not c.shadowed}
    for key, (tool, left) in waiting.items():
        if key in ran or (key in record.rejected and len(left) == 1):
            holds += [Hold(tool, need, key in ran) for need in sorted(left)]
    return holds
