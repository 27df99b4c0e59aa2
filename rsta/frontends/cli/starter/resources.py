"""Groups the tools that write by what they change, so that a starter rule leaves no way around it."""

from collections import defaultdict
from collections.abc import Sequence

from rsta.core.text.words import name_terms, spoken
from rsta.core.tools import Tool, own_name
from rsta.oversight.second_look.writes import ACTION_OF
from rsta.sources.tools.statements import runs_sql

_PATH_WORDS = frozenset({"path", "paths", "file", "filename", "folder", "directory"})


def tools_by_resource(tools: Sequence[Tool]) -> dict[str, list[str]]:
    """For each kind of thing that some tool can destroy, every tool that can change it. The largest group is first."""
    groups = defaultdict(list)
    for tool in (tool for tool in tools if tool.effect != "read"):
        for resource in _resources(tool):
            groups[resource].append(tool)
    at_risk = {name: own for name, own in groups.items() if any(t.effect == "destructive" or runs_sql(t) for t in own)}
    largest = sorted(at_risk, key=lambda name: -len(at_risk[name]))
    return {name: list(dict.fromkeys(tool.name for tool in at_risk[name])) for name in largest}


def _resources(tool: Tool) -> list[str]:
    """What its parameters identify, and what its name is about: `refund(order_id)` and `delete_order` share one."""
    if runs_sql(tool):
        return ["table"]
    found = []
    for words in (spoken(parameter.name).split() for parameter in tool.parameters if parameter.required):
        if _PATH_WORDS.intersection(words):
            found.append("file")
        elif len(words) > 1 and words[-1] in ("id", "ids"):
            found.append(words[-2])
    named = spoken(own_name(tool.name)).split()
    nouns = [word for word in named if ACTION_OF.keys().isdisjoint(name_terms(word))] or named
    found += ["file" if word in _PATH_WORDS else word.removesuffix("s") for word in nouns[-1:]]
    return list(dict.fromkeys(found)) or ["tool"]
