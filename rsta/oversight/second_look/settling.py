"""Finds the read that would settle a doubt."""

from collections.abc import Iterable

from rsta.core.inventory import Candidate, Doubt
from rsta.core.slates import Call
from rsta.core.text.words import name_terms
from rsta.core.tools import Tool, server_of
from rsta.oversight.second_look.writes import stems

_SHOWS_CONTENT = stems("read get text content contents")


def settling_read(doubt: Doubt, act: Candidate, writer: Tool, tools: Iterable[Tool]) -> Call | None:
    """One that shows the record of a value from nowhere, or the content that would be lost. None if none can."""
    if doubt.parameter in act.unsourced and doubt.mistake == "wrong value":
        return act.reads.get(doubt.parameter or "")
    if doubt.mistake != "unread":
        return None
    own = set(name_terms(writer.name))

    def distance(tool: Tool) -> tuple[bool, int, int]:
        words = set(name_terms(tool.name))
        return "deprecated" in tool.description.casefold(), len(words - own - _SHOWS_CONTENT), -len(words & own)

    readers = (tool for tool in tools if tool.effect == "read" and server_of(tool.name) == server_of(writer.name))
    for tool in sorted(readers, key=distance):
        needed = {p.name for p in tool.parameters if p.required or p.name == doubt.parameter}
        given = {name: value for name, value in act.parameters.items() if name in needed}
        if doubt.parameter in given and len(given) == len(needed) and not tool.problems(given):
            return Call(object=tool.name, parameters=given)
    return None
