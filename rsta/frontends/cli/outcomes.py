"""rsta outcomes"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.core.errors import RequestError, did_you_mean
from rsta.core.values import JsonObject
from rsta.frontends.cli.options import ConfigOption, JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say, time_text

if TYPE_CHECKING:
    from rsta.learning.ingest.outcomes.recording import Summary
    from rsta.sources.tables.numerals import Mark

outcomes = typer.Typer(no_args_is_help=True, help="Say how trajectories ended, and see what is known of them.")

_MARKS: "dict[str | None, Mark | None]" = {".": ".", ",": ",", None: None}
_PROBLEMS_SHOWN, _NOTES_SHOWN = 50, 10


@outcomes.command()
def add(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, xlsx or JSON Lines, one report a row.")],
    by: Annotated[
        str, typer.Option(metavar="FIELD", help="Join by this argument or result field, such as refund_id.")
    ] = "trajectory_id",
    object: Annotated[
        str | None, typer.Option("--object", metavar="TOOL", help="With --by: only calls of this tool, or glob.")
    ] = None,
    constants: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="For every row, as in success=false. Repeatable."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="FIELD=COLUMN", help="Where a field is, as in cost=Amount. Repeatable."),
    ] = None,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help='"." or ",", if 1,234 could be either.')] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be added, and add nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add the operator's word: returns, rollbacks, clean-ups. Adding a file twice changes nothing."""
    from rsta.core.requests import Outcome
    from rsta.learning.ingest.outcomes.recording import record
    from rsta.learning.ingest.outcomes.sheets import Layout, read_sheet
    from rsta.store.database import opened_existing

    if decimal not in _MARKS:
        raise RequestError(f'--decimal takes "." or ",", not {decimal!r}.')
    layout = Layout(by, object, _pairs(columns, "--column"), _pairs(constants, "--set"), _MARKS[decimal], sheet)
    read = read_sheet(file, layout)
    with opened_existing() as database:
        summary = record(database, read.entries, dry_run=dry_run)
    if as_json:
        print_json(summary.model_dump() | {"columns": read.used, "ignored_columns": read.ignored})
    else:
        used = ", ".join(name if name == column else f"{column} as {name}" for name, column in read.used.items())
        say(f"Read {used}{'; ignored ' + ', '.join(read.ignored) if read.ignored else ''}.", "dim")
        for column in read.ignored:
            if guess := did_you_mean(column, Outcome.model_fields.keys() - read.used.keys(), cutoff=0.8):
                say(f"The column {column} was ignored.{guess} Rename it, or use --column.", "yellow")
        _print_summary(summary)
    if summary.results and not (summary.added or summary.duplicate):
        raise typer.Exit(1)


def _pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    if wrong := next((pair for pair in given or [] if "=" not in pair), None):
        example = "success=false" if flag == "--set" else "cost=Amount"
        raise RequestError(f"{flag} {wrong!r} has no `=`. Write it as in {flag} {example}.")
    return {name: value for name, _, value in (pair.partition("=") for pair in given or [] if pair)}


def _print_summary(summary: "Summary") -> None:
    problems = [one for one in summary.results if one.status not in ("added", "duplicate")]
    notes = [one for one in summary.results if one.status in ("added", "duplicate") and one.message]
    for results, most, style in ((notes, _NOTES_SHOWN, ""), (problems, _PROBLEMS_SHOWN, "yellow")):
        for one in results[:most]:
            joined = f" ({one.trajectory_id})" if one.trajectory_id else ""
            say(f"{one.place}, {one.status}{joined}: {one.message}", style)
        if len(results) > most:
            say(f"and {len(results) - most:,} more; --json lists all", "dim")
    counts = {
        "already in the log": summary.duplicate,
        "unmatched": summary.unmatched,
        "ambiguous": summary.ambiguous,
        "bad": summary.bad,
    }
    rest = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    say(f"{summary.added:,} {'would be added' if summary.dry_run else 'added'}{rest}.", "bold")


@outcomes.command("list")
def list_endings(
    config: ConfigOption = None,
    since: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Only those heard of in the last 2h, 7d and so on.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many, newest first.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List how trajectories ended: each source's word, the merged terms, and utility under the present weights."""
    from rsta.config.loader import load_config
    from rsta.store.database import opened_if_any
    from rsta.store.endings import endings

    weights = load_config(config).config.weights
    start = time.time() - seconds_of(since, "--since") if since else 0.0
    found = {}
    with opened_if_any() as database:
        if database:
            with database.scanning() as connection:
                found = endings(connection, weights)
    recent = sorted((id for id in found if found[id].at >= start), key=lambda id: -found[id].at)
    entries = [
        {"trajectory_id": id, "time": one.at, "success": one.success, "utility": one.utility, "terms": one.terms}
        | {"sources": one.sources, "failed_calls": one.failed_calls, "taken": sorted(one.taken)}
        for id in recent[:limit]
        for one in [found[id]]
    ]
    if as_json:
        print_json(entries)
    elif entries:
        print_table(("time", "trajectory", "utility", "merged", "sources"), map(_row, entries), ("time", "trajectory"))
        if len(recent) > limit:
            say(f"and {len(recent) - limit:,} more; raise --limit", "dim")
    else:
        say("No such outcomes in the log.")


def _row(entry: JsonObject) -> tuple[str, ...]:
    sources = "\n".join(f"{source}: {terms_text(terms)}" for source, terms in entry["sources"].items())
    utility = "" if entry["utility"] is None else f"{entry['utility']:.6g}"
    return time_text(entry["time"]), entry["trajectory_id"], utility, terms_text(entry["terms"]), sources


def terms_text(terms: JsonObject) -> str:
    """An outcome's success and other terms, as one line."""
    from rsta.core.utility import TERMS

    verdict = [] if terms.get("success") is None else ["success" if terms["success"] else "failure"]
    given = [f"{name} {terms[name]:.6g}" for name in TERMS if terms.get(name) is not None]
    return ", ".join([*verdict, *given]) or "unknown"
