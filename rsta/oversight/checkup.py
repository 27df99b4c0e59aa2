"""Holds the rules and settings against the tools and items loaded, for the operator. It may quote private data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from difflib import get_close_matches
from fnmatch import fnmatchcase

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.item_index import ItemIndex, MemoryIndex
from rsta.candidates.items.item_tools import item_tools
from rsta.candidates.items.source import ItemSource
from rsta.candidates.sources import Sources
from rsta.config.rules import Risk, Rule, glob_pattern, tool_pattern
from rsta.config.schema import Config
from rsta.core.errors import did_you_mean
from rsta.core.redaction import field_name
from rsta.core.tools import Tool
from rsta.core.values import JsonObject
from rsta.sources.signals.keys import is_named
from rsta.sources.upstreams.readers import readers_of

_NEARLY = 0.85


def checkup(config: Config, sources: Sources) -> JsonObject:
    """Counts what the sources hold, and lists what is set aside and the rules that match nothing."""
    sources.wait()
    action_space = sources.current()
    tools = action_space.catalog.tools
    unserved = [*action_space.catalog.set_aside, *(row for index in action_space.item_indexes for row in index.skipped)]
    return {
        "tools": len(tools),
        "items": sum(index.size for index in action_space.item_indexes),
        "effects": dict(Counter(tool.effect for tool in tools)),
        "sources": [
            *({"name": s.name, "tools": len(s.listing.tools), "trouble": s.trouble} for s in sources.tools),
            *(_items(source, action_space) for source in sources.items),
        ],
        "collisions": [{"name": entry.name, "reason": entry.reason} for entry in unserved if entry.collision],
        "set_aside": [{"name": entry.name, "reason": entry.reason} for entry in unserved if not entry.collision],
        "guessed_effects": {tool.name: tool.effect for tool in tools if tool.effect_guessed},
        "unmatched_rules": unmatched(config, action_space),
        "cautions": cautions(config),
    }


def unmatched(config: Config, action_space: ActionSpace) -> list[JsonObject]:
    """The rules, risks and settings that fit no tool, each with its reason."""
    entries: list[Rule | Risk] = [*config.rules, *config.risks]
    readers = [tool for server in config.servers for tool in readers_of(server).values()]
    found = [
        {"name": entry.name, "reason": reason}
        for entry in entries
        for reason in mismatches(entry, action_space, readers)
    ]
    names = action_space.catalog.rows
    for name, total in config.totals.items():
        idle = (glob for glob in total.object if not any(map(tool_pattern([glob]).match, names)))
        found += [
            {"name": name, "reason": f"this total matches no tool {glob}.{did_you_mean(glob, names)}"} for glob in idle
        ]
    for glob in (glob for glob in config.effects if not any(map(tool_pattern([glob]).match, names))):
        found.append({"name": "effects", "reason": f"no tool matches {glob}.{did_you_mean(glob, names)}"})
    return found + _unjoinable(config, action_space) + misspelt_redactions(config, action_space)


def misspelt_redactions(config: Config, action_space: ActionSpace) -> list[JsonObject]:
    """A field may occur in results alone, so only one that is nearly an argument's name is doubted."""
    if not config.redact.fields:
        return []
    parameters = (parameter for tool in action_space.catalog.tools for parameter in tool.parameters)
    taken = {field_name(name): name for parameter in parameters for name in (parameter.name, *parameter.fields)}
    hidden = set(map(field_name, config.redact.fields))
    return [
        {"name": field, "reason": f"no tool has this argument, and {taken[close[0]]!r} is not redacted. A typo?"}
        for field in config.redact.fields
        if field_name(field) not in taken
        and (close := get_close_matches(field_name(field), taken.keys() - hidden, n=1, cutoff=_NEARLY))
    ]


def cautions(config: Config) -> list[str]:
    """Settings that are valid, and do less than one may think."""
    found = ["`shadow` is on, so the gateway holds nothing. `rsta calls --held` lists what it would."] * config.shadow
    unreachable = (rule for rule in config.rules if rule.require == "confirm" and set(rule.accept) == {"link"})
    if not config.approvals.webhook:
        found += [
            f"Rule {rule.name} accepts only a link, but there is no `approvals.webhook` to send one."
            for rule in unreachable
        ]
    return found + _misrouted(config)


def _misrouted(config: Config) -> list[str]:
    """Where `approvals.notify` and `approvals.slack` would leave an approver untold, or without a way to answer."""
    settings = config.approvals
    globs = list(dict.fromkeys([*settings.notify, *(settings.slack.channels if settings.slack else ())]))
    delegates = dict.fromkeys(rule.delegate for rule in config.rules)
    found = [
        f"Requests for {glob} are to be announced, but no rule has that `delegate`.{did_you_mean(glob, delegates)}"
        for glob in globs
        if glob != "*" and not any(fnmatchcase(delegate, glob) for delegate in delegates)
    ]
    if globs and not settings.webhook:
        found += [
            f"Nobody is told of the requests of rule {rule.name}: no route under `approvals` matches {rule.delegate}."
            for rule in config.rules
            if rule.require == "approval" and not any(fnmatchcase(rule.delegate, glob) for glob in globs)
        ]
    if settings.slack and not config.http.url:
        found.append("Slack's buttons need `http.url`, an address at which Slack can reach this service.")
    return found


def _items(source: ItemSource, action_space: ActionSpace) -> JsonObject:
    index = source.index
    if index is None:
        return {"name": source.name, "items": 0, "trouble": source.trouble}
    taking = item_tools(action_space.catalog.tools, index.columns)
    return {
        "name": source.name,
        "items": index.size,
        "trouble": source.trouble,
        "columns": {role: asdict(index.columns)[role] for role in ("id", "price", "stock", "permission")},
        "public": [name for name in index.columns.names if name not in index.columns.private],
        "taken_by": {name: parameter.name for name, parameter in taking.items()},
    }


def mismatches(entry: Rule | Risk, action_space: ActionSpace, readers: Sequence[Tool] = ()) -> list[str]:
    """`readers` stand for the servers' resources and prompts, which rules cover too."""
    catalog = action_space.catalog
    names = [*catalog.rows, *(reader.name for reader in readers)]
    found = [
        f"no tool or item matches {name}.{did_you_mean(name, names)}"
        for name in entry.object
        if not any(map(tool_pattern([name]).match, names))
        and not any(_may_hold(s, name) for s in action_space.item_indexes)
    ]
    if entry.check and not catalog.get(name := entry.check.verify):
        found.append(f"its check {name} is no tool.{did_you_mean(name, catalog.rows)}")
    form = entry.dry_run if isinstance(entry, Rule) else None
    if form and form.tool and not catalog.get(form.tool):
        found.append(f"its dry run {form.tool} is no tool.{did_you_mean(form.tool, catalog.rows)}")
    covered = [tool for tool in catalog.tools if entry.covers(tool.name)]
    taken = {parameter.name for tool in covered for parameter in tool.parameters}
    for tool in filter(None, [catalog.get(form.tool)] if form.tool else covered) if form else ():
        lacking = (form.parameters.keys() if form else set()) - {parameter.name for parameter in tool.parameters}
        found += [f"{tool.name} has no parameter {name} for its dry run." for name in sorted(lacking)]
    taken |= {parameter.name for reader in readers if entry.covers(reader.name) for parameter in reader.parameters}
    for name in entry.when.uses("args") if entry.when and (covered or taken) else ():
        if name not in taken:
            found.append(f"no tool that it covers has the argument {name}.{did_you_mean(name, taken)}")
    return found


def _may_hold(index: ItemIndex, name: str) -> bool:
    """The ids of a large index are not listed, so there a pattern gets the benefit of the doubt."""
    if isinstance(index, MemoryIndex):
        return any(map(glob_pattern([name]).match, index.catalog.rows))
    return bool(index.get(name) or set(name) & set("*?["))


def _unjoinable(config: Config, action_space: ActionSpace) -> list[JsonObject]:
    """Signals that join by an argument which no tool has."""
    taken = {parameter.name for tool in action_space.catalog.tools for parameter in tool.parameters}
    joins = {name: signal.by.split(".") for name, signal in config.signals.items() if signal.by}
    return [
        {"name": name, "reason": f"this signal joins by args.{by[1]}, which no tool has.{did_you_mean(by[1], taken)}"}
        for name, by in joins.items()
        if by[0] == "args" and taken and not any(is_named(other, by[1]) for other in taken)
    ]
