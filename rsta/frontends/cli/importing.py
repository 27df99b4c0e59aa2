"""rsta import"""

import sys
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from rsta.frontends.cli.index import Reporter, indexed_pipeline
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, say

if TYPE_CHECKING:
    from rsta.learning.ingest.importing.importer import ImportSummary

_NAMED = 20
_Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Runs, tau2 results, chat logs or OTLP JSON; plain or gzipped.")
]


def import_(files: _Files, config: ConfigOption = None, tools: ToolsOption = None, as_json: JsonOption = False) -> None:
    """Add recorded runs to the log, for rsta train to learn from."""
    from rsta.config.loader import load_config
    from rsta.learning.ingest.importing.importer import Importer
    from rsta.wiring import open_log

    log = open_log()
    with closing(log.database), indexed_pipeline(config, tools) as pipeline:
        importer = Importer(load_config(config), pipeline, log)
        try:
            with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:
                summary = importer.import_files(files, partial(Reporter(bars), "Importing runs"))
        except KeyboardInterrupt:
            print(f"rsta: stopped after {importer.summary.runs:,} runs. Import again to go on.", file=sys.stderr)
            raise typer.Exit(130) from None
    for problem in summary.skipped[:_NAMED]:
        place = "" if problem.reason.startswith(problem.place) else f"{problem.place}: "
        print(f"rsta: skipped {place}{problem.reason}", file=sys.stderr)
    if as_json:
        print_json(asdict(summary))
    else:
        _print(summary)
    if not summary.runs + summary.unchanged + summary.outcomes_updated:
        raise typer.Exit(2)


def _print(summary: "ImportSummary") -> None:
    ends = f"{summary.successes:,} succeeded, {summary.failures:,} failed, {summary.without_outcome:,} have no outcome"
    say(f"Imported {summary.runs:,} runs with {summary.decisions:,} decisions{f': {ends}' if summary.runs else ''}.")
    if known := summary.unchanged + summary.outcomes_updated:
        say(f"Already in the log: {known:,}, of which {summary.outcomes_updated:,} got a new outcome.")
    if summary.skipped:
        rest = "; --json names them all" if len(summary.skipped) > _NAMED else ""
        say(f"Skipped: {len(summary.skipped):,}{rest}.", "yellow")
    for warning in summary.warnings:
        say(f"Warning: {warning}", "yellow")
    if summary.runs or summary.outcomes_updated:
        say("Next: rsta train")
