"""Procedural memory: sequences of steps that have ended well for a principal, offered again as one fragment."""

from collections.abc import Callable, Sequence
from itertools import groupby

from rsta.core.inventory import Candidate
from rsta.core.memories import Memory, memory
from rsta.core.slates import Part
from rsta.core.state import State
from rsta.core.tools import Tool

_LONGEST = 12
_LEAST_RELIABLE = 0.5


def sequence_of(state: State) -> list[str]:
    """Three items put into a cart are one step of a routine."""
    return [name for name, _ in groupby(step.object for _, step in state.steps if not step.failed)]


def routine_after(state: State, success: bool, known: Sequence[Memory]) -> Memory | None:
    """The memory of a finished task's sequence of tools, with this outcome counted."""
    if not 2 <= len(tools := sequence_of(state)) <= _LONGEST:
        return None
    counts = next((one.about for one in known if one.topic == "routine" and one.value == tools), None)
    if counts is None and not success:
        return None
    successes, failures = (counts["successes"], counts["failures"]) if counts else (0, 0)
    return memory(
        "routine",
        tools,
        "outcome",
        state.now,
        key=tools,
        successes=successes + success,
        failures=failures + (not success),
    )


def fragments(
    inventory: Sequence[Candidate],
    state: State,
    memories: Sequence[Memory],
    least: int,
    tool_of: Callable[[str], Tool | None],
) -> list[Candidate]:
    """The rest of each routine that this trajectory has followed so far."""
    done, found = sequence_of(state), []
    for one in (one for one in memories if one.topic == "routine" and one.about["successes"] >= least > 0):
        successes, rest = one.about["successes"], one.value[len(done) :]
        reliability = successes / (successes + one.about["failures"] + 1)
        if (
            one.value[: len(done)] != done
            or len(rest) < 2
            or reliability < _LEAST_RELIABLE
            or not all(map(tool_of, rest))
        ):
            continue
        calls = [
            [at for at, act in enumerate(inventory) if act.mode == "act" and name in (act.object, act.tool)]
            for name in rest
        ]
        best = [max(own, key=lambda at: inventory[at].fit, default=None) for own in calls]
        if (
            best[0] is None
            or inventory[best[0]].missing
            or any(at is not None and inventory[at].ruled_out for at in best)
        ):
            continue
        steps = [
            _part(tool_of(name), None if at is None else inventory[at], first=n == 0)
            for n, (name, at) in enumerate(zip(rest, best, strict=True))
        ]
        effects = {tool.effect for name in rest if (tool := tool_of(name))}
        found.append(
            Candidate(
                "act",
                f"fragment:{'+'.join(rest)}",
                kind="fragment",
                effect=next(effect for effect in ("destructive", "write", "read") if effect in effects),
                reasons=(f"These steps have ended well {successes} times for this principal",),
                requires=tuple(steps[0].requires),
                steps=tuple(steps),
                parts=(best[0],),
                fit=reliability,
            )
        )
    return sorted(found, key=lambda fragment: -fragment.fit)[:2]


def _part(tool: Tool | None, act: Candidate | None, *, first: bool) -> Part:
    """A later step may need an earlier one's result, so it keeps only values that no result could change."""
    assert tool is not None
    sources = {name: one.source for name, one in act.evidence.items()} if act else {}
    given = {
        n: v for n, v in (act.parameters if act else {}).items() if first or sources.get(n) not in ("result", "call")
    }
    missing = [p.name for p in tool.parameters if p.required and p.name not in given]
    return Part(object=tool.name, parameters=given, missing=missing, requires=list(act.requires) if act else [])
