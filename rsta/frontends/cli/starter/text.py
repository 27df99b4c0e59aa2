"""Writes the first rsta.yaml. Whatever comes from an input stays one line of quoted text, in comments too."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rsta.config.second_look import SecondLookSettings
from rsta.core.values import Json
from rsta.frontends.cli.starter.clients import Servers, relative
from rsta.frontends.cli.starter.inputs import StarterInput
from rsta.frontends.cli.starter.resources import tools_by_resource
from rsta.frontends.cli.starter.variables import escaped

_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)(?:\.{0,2}/|[a-z_])[\w./-]*", re.ASCII | re.IGNORECASE)
_MOST_RESOURCES, _MOST_TOOLS = 3, 40

_SIGNALS = """\
# Signals are facts that only you have. Rules can use them, and agents never see them.
# This one is the row of returns.csv whose {key} is the call's `{key}` argument, or the item's id.
# signals:
#   returns: {{file: returns.csv, key: {key}, default: {{rate: 0.05}}}}"""
_EXPOSE = """\
# What an MCP client sees. notes: the servers' own tools, and a short note with a result when rsta has something to add.
# slate: rsta's tools, which rank and run the others. passthrough: both kinds of tool, and no notes.
expose: {expose}"""
_RULES = """\
# A rule can require approval, confirm, sandbox, wait, forbid, discourage or {verify: TOOL}.
# Narrow one with a condition, as in `when: args.amount > 500`."""
_PROTECT = """\
#   # Protects one file, folder, table or record from every tool that names it, and from SQL that changes it.
#   - name: protect-example
#     when: changes("customers")
#     require: approval"""
_SECOND_LOOK = """\
#   # Holds a write that looks like a mistake: unasked, forbidden, on the wrong record, too wide, or a repeat.
#   - name: second-look
#     when: doubt > {threshold}
#     require: confirm"""


def starter_text(
    sources: Sequence[StarterInput],
    servers: Servers,
    folder: Path,
    expose: str = "slate",
    protected: Sequence[str] = (),
) -> str:
    sections = [
        ["# Settings for `rsta serve`. Paths are relative to this file."],
        _sources(sources, folder),
        _servers(servers),
        [_EXPOSE.format(expose=expose)] if expose != "slate" else [],
        [_SIGNALS.format(key=next((source.columns["id"] for source in sources if "id" in source.columns), "sku"))],
        _rules(sources, protected),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _sources(sources: Sequence[StarterInput], folder: Path) -> Iterator[str]:
    if sources:
        yield "sources:"
    for source in sources:
        yield f"  - {source.kind}: {_value(escaped(relative(source.path, folder)))}"
        yield from (f"    {role}: {_value(column)}" for role, column in source.columns.items())
        if source.base_url:
            yield "    # To run its operations, and not only rank them, check this address and uncomment it."
            yield f"    # base_url: {_value(escaped(source.base_url))}"


def _servers(servers: Servers) -> Iterator[str]:
    if servers.entries:
        yield "# rsta asks each server for its tools, and names them server.tool."
        if servers.variables:
            yield "# Values that may be secret are read from environment variables, which must be set."
        yield "mcpServers:"
    for name, entry in servers.entries.items():
        yield f"  {_value(name)}:"
        for key, value in entry.items():
            if isinstance(value, dict):
                yield f"    {key}:"
                yield from (f"      {_value(inner)}: {_value(text)}" for inner, text in value.items())
            else:
                yield f"    {key}: {_value(value)}"


def _rules(sources: Sequence[StarterInput], protected: Sequence[str]) -> Iterator[str]:
    yield _RULES
    yield "# Uncomment those that you want."
    yield "rules:" if protected else "# rules:"
    for resource in dict.fromkeys(protected):
        yield f"  - name: {_value(escaped(f'protect-{resource}'))}"
        yield f"    when: {_value(escaped(f'changes({json.dumps(resource, ensure_ascii=False)})'))}"
        yield "    require: approval"
    groups = tools_by_resource([tool for source in sources for tool in source.tools])
    for resource, names in [group for group in groups.items() if len(group[1]) <= _MOST_TOOLS][:_MOST_RESOURCES]:
        yield "#   # Every tool that can change one of these. Some of them cannot be undone."
        yield f"#   - name: {_value(escaped(f'confirm-{resource}'))}"
        yield f"#     object: {_value(list(map(escaped, names)))}"
        yield "#     require: confirm"
    if not protected:
        yield _PROTECT
    yield _SECOND_LOOK.format(threshold=SecondLookSettings().threshold)


def _value(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return f"{value:g}"
    if _PLAIN.fullmatch(value):
        return value
    # JSON leaves some characters raw that YAML takes for line ends, or refuses.
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))
