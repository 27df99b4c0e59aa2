"""rsta doctor"""

import time
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from rsta.core.errors import StoreError, did_you_mean
from rsta.core.values import JsonObject
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, print_table, say

_SHOWN = 20
_FAULTS = {"Collisions": "collisions", "Set aside": "set_aside", "Rules that match nothing": "unmatched_rules"}


def doctor(
    config: ConfigOption = None,
    tools: ToolsOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="End with exit code 1 if there is a finding.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Report what the service has loaded: counts, collisions, what is set aside, idle rules, outcome coverage."""
    import logging
    from contextlib import closing

    from rsta.config.loader import load_config
    from rsta.gateway.announcing.announcer import routes_of
    from rsta.oversight.checkup import checkup
    from rsta.wiring import build_pipeline

    logging.getLogger("rsta").setLevel(logging.ERROR)  # the report has everything that start-up would warn of
    file = load_config(config)
    routes_of(file)  # raises for an address that a server would refuse
    with closing(build_pipeline(file, tools or [])) as pipeline:
        report = checkup(pipeline.config, pipeline.sources)
        report["signals"] = pipeline.signals.report()
        report["encoder"] = pipeline.indexer.status(pipeline.sources.current().catalog)
        report |= {"model": pipeline.model.hash, "outcomes": _coverage()}
    report["cautions"] += _keyless({name: member.caller or "" for name, member in pipeline.config.delegates.items()})
    if slack := file.config.approvals.slack:
        report["cautions"] += _cannot_decide(slack.approvers)
    learning = pipeline.config.learning
    report["learning"] = {"serving": report["outcomes"].pop("serving", None) or "bundled", "auto": learning.auto}
    report["learning"]["exploration_rate"] = learning.explore.rate
    report["findings"] = findings = _findings(report)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    if strict and findings:
        if not as_json:
            say(f"\nFindings: {len(findings):,}. The first: {findings[0]}", "red")
        raise typer.Exit(1)


def _findings(report: JsonObject) -> list[str]:
    """What is wrong or does less than it says. Guessed effects, the encoder and the log's state are only reported."""
    entries = [entry for key in _FAULTS.values() for entry in report[key]]
    found = [*report["cautions"], *(f"{entry['name']}: {entry['reason']}" for entry in entries)]
    found += [f"{one['name']}: {one['trouble']}" for one in (*report["sources"], *report["signals"]) if one["trouble"]]
    for signal in report["signals"]:
        found += [f"{signal['name']}: {row['name']} is skipped: {row['reason']}" for row in signal["skipped"]]
    return found


def _print_report(report: JsonObject) -> None:
    effects = ", ".join(f"{count:,} {effect}" for effect, count in sorted(report["effects"].items()))
    say(f"{report['tools']:,} tools{f' ({effects})' if effects else ''} and {report['items']:,} items", "bold")
    say(f"Encoder: {report['encoder']}")
    learning = report["learning"]
    training = "retrains by itself" if learning["auto"] else "is retrained by `rsta train`"
    say(f"Model: {learning['serving']}. It {training}, and explores in {learning['exploration_rate']:.0%} of slates.")
    for caution in report["cautions"]:
        say(caution, "yellow")
    _section("Sources", [(source["name"], _source_text(source)) for source in report["sources"]])
    _section("Signals", [(signal["name"], _signal_text(signal)) for signal in report["signals"]])
    for title, key in _FAULTS.items():
        _section(title, [(entry["name"], entry["reason"]) for entry in report[key]])
    # A write taken for a read is the costly mistake, so the reads come first.
    guessed = sorted(report["guessed_effects"].items(), key=lambda guess: guess[1] != "read")
    _section("Effects guessed from the wording; set one under `effects` in rsta.yaml", guessed)
    if not any(report[key] for key in _FAULTS.values()):
        say("\nNo collisions, nothing set aside, and every rule matches something.")
    _print_coverage(report["outcomes"])


def _coverage() -> JsonObject:
    """A log that is missing is not made, and one that is broken does not cost the rest of the report."""

    from rsta.store.database import opened_if_any
    from rsta.store.endings import NO_COVERAGE, coverage
    from rsta.store.registry import Registry

    try:
        with opened_if_any() as database:
            if database is None:
                return NO_COVERAGE | {"trouble": None}
            return coverage(database) | {"trouble": None, "serving": Registry(database).in_force().serving}
    except (StoreError, OSError) as error:
        return NO_COVERAGE | {"trouble": str(error)}


def _keyless(callers: Mapping[str, str]) -> list[str]:
    """Only its own token can answer for such a delegate, so every hand-off to it would time out."""
    from rsta.store.database import opened_if_any
    from rsta.store.keys import Keys

    try:
        with opened_if_any() as database:
            listed = Keys(database).listed(time.time()) if database else []
    except (StoreError, OSError):
        return []  # the coverage names the trouble
    active = [f"key:{key['name']}" for key in listed if key["status"] == "active"]
    return [
        f"Delegate {name} answers as {caller}, but no such key is active."
        + (did_you_mean(caller, active, 0.85) or " `rsta keys create` makes one.")
        for name, caller in callers.items()
        if caller.startswith("key:") and caller not in active
    ]


def _cannot_decide(approvers: Mapping[str, str]) -> list[str]:
    """The Slack users whose clicks would be refused. Without a log, as in CI, that cannot be told."""
    from rsta.store.database import opened_if_any
    from rsta.store.keys import Keys

    try:
        with opened_if_any() as database:
            return [
                f"The Slack user {user} decides as {name}, who has no active approver's key. "
                f"`rsta keys create {name} --role approver` makes one."
                for user, name in approvers.items()
                if database and not Keys(database).approver_named(name, time.time())
            ]
    except (StoreError, OSError):
        return []  # the coverage names the trouble


def _print_coverage(found: JsonObject) -> None:
    total, known = found["trajectories"], found["success_known"]
    if not total:
        say(f"\nOutcomes: {found['trouble'] or 'no trajectories yet.'}", "yellow" if found["trouble"] else "")
        return
    say(f"\nOutcomes: success is known for {known:,} of {total:,} trajectories ({known / total:.0%})", "bold")
    rows = [(source, count, f"{count / total:.0%}") for source, count in found["sources"].items()]
    print_table(("source", "trajectories", "share"), rows)
    if 2 * known < total:
        say("Have agents call report_outcome, or add what you know with `rsta outcomes add`.", "dim")


def _section(title: str, rows: Sequence[tuple[str, str]]) -> None:
    if rows:
        say(f"\n{title} ({len(rows):,})", "bold")
        print_table(("name", ""), rows[:_SHOWN])
    if len(rows) > _SHOWN:
        say(f"and {len(rows) - _SHOWN:,} more; --json lists all", "dim")


def _source_text(source: JsonObject) -> str:
    lines = [f"{source['tools']:,} tools" if "tools" in source else f"{source['items']:,} items"]
    if "columns" in source:
        lines.append("agents see: " + ", ".join(source["public"]))
        lines.append("columns: " + ", ".join(f"{role}={name or 'none'}" for role, name in source["columns"].items()))
        lines.append(
            "taken by: " + (", ".join(f"{tool}({name})" for tool, name in source["taken_by"].items()) or "no tool")
        )
    return "\n".join([*lines, *filter(None, [source["trouble"]])])


def _signal_text(signal: JsonObject) -> str:
    lines = [f"{signal['kind']}, " + ("asked by key" if signal["rows"] is None else f"{signal['rows']:,} rows")]
    lines += [f"{row['name']} is skipped: {row['reason']}" for row in signal["skipped"][:5]]
    return "\n".join([*lines, *filter(None, [signal["trouble"]])])
