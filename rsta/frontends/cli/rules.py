"""rsta rules"""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from rsta.core.values import JsonObject, compact, shorten
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say, time_text

rules = typer.Typer(no_args_is_help=True, help="Try the rules before they meet an agent.")

_CASES = "rsta.cases.yaml"
_SHOWN = 30


@rules.command("test")
def try_rules(
    cases: Annotated[
        Path | None, typer.Argument(help=f"Example cases. Default: {_CASES} beside the settings, if present.")
    ] = None,
    config: ConfigOption = None,
    tools: ToolsOption = None,
    since: Annotated[str, typer.Option(metavar="DURATION", help="How far back to read the log; 0s for none.")] = "7d",
    as_json: JsonOption = False,
) -> None:
    """Run example cases, and list the logged calls that the rules would now treat differently."""
    from rsta.config.cases import load_cases
    from rsta.config.loader import load_config
    from rsta.learning.diagnose.rule_bench import Bench
    from rsta.learning.diagnose.rule_cases import run_case
    from rsta.learning.diagnose.rule_history import logged_tools, what_changes
    from rsta.store.database import opened_if_any
    from rsta.store.log import Log

    file, now, span = load_config(config), time.time(), seconds_of(since, "--since")
    cases = cases or (file.folder / _CASES if (file.folder / _CASES).exists() else None)
    examples = load_cases(cases, file.config) if cases else []
    with ExitStack() as stack:
        log = Log(database) if (database := stack.enter_context(opened_if_any())) else None
        bench = stack.enter_context(closing(Bench(file, tools or [], logged_tools(log) if log else {})))
        results = [run_case(bench, line, example) for line, example in examples]
        history = what_changes(bench, log, now - span, now) if log and span else None
    failed = sum(not result["passed"] for result in results)
    if as_json:
        print_json({"cases": results, "failed": failed, "log": history, "without_schema": sorted(bench.guessed)})
    else:
        _print_cases(cases, results, failed)
        _print_history(history, since)
        if bench.guessed:
            say(f"No schema is known for {', '.join(sorted(bench.guessed)[:10])}. Give it with --tools.", "yellow")
    raise typer.Exit(1 if failed else 0)


def _print_cases(path: Path | None, results: list[JsonObject], failed: int) -> None:
    for result in (result for result in results if not result["passed"]):
        say(f"{path}, line {result['line']}: {result['name']}", "red")
        for text in (*result["problems"], *result["reasons"], *result["notes"]):
            say(f"  {text}")
    passed = f"{len(results) - failed:,} of {len(results):,} cases pass."
    say(passed if path else f"No cases: name a file, or write {_CASES}.", "bold")


def _print_history(history: JsonObject | None, since: str) -> None:
    if not history or not history["calls"] + history["proposals"]:
        say(f"The log has no calls from the last {since}.")
        return
    changes, turns = history["changes"], ", ".join(f"{n:,} {turn}" for turn, n in history["changed"].items())
    read = f"{history['calls']:,} calls and {history['proposals']:,} proposals of the last {since}"
    say(f"Of {read}, {len(changes):,} would be treated differently{f': {turns}' if turns else ''}.", "bold")
    if changes:
        print_table(("time", "call", "was", "now", "why"), map(_row, changes[-_SHOWN:]), whole=("time",))
    if len(changes) > _SHOWN:
        say(f"and {len(changes) - _SHOWN:,} earlier ones; --json lists all", "dim")


def _row(change: JsonObject) -> tuple[str, ...]:
    call = f"{change['object']} {shorten(compact(change['parameters']), 200)}"
    why = f"{', '.join(change['rules'])}: {' '.join(change['reasons'])}".removeprefix(": ")
    why = why or (f"No longer stopped by {', '.join(change['rules_then'])}" if change["rules_then"] else "")
    was = change["was"] + (" (proposed)" if change["kind"] == "proposal" else "")
    return time_text(change["time"]), call, was, change["verdict"], "\n".join([why, *change["notes"]])
