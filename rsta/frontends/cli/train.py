"""rsta train, rsta evaluate"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.core.values import JsonObject
from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from rsta.config.file import ConfigFile


def train(
    config: ConfigOption = None,
    tools: ToolsOption = None,
    promote: Annotated[bool, typer.Option(help="Whether a better model starts to serve.")] = True,
    auto: Annotated[bool, typer.Option("--auto", help="Keep running, and train again as outcomes arrive.")] = False,
    every: Annotated[str, typer.Option(metavar="DURATION", help="With --auto, how often to look.")] = "10s",
    parent: Annotated[int | None, typer.Option(hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """Learn from the log, and promote the result if it is better on held-out tasks. The log has the tools already."""
    from rsta.config.loader import load_config
    from rsta.learning.train import training
    from rsta.learning.train.auto import keep_training
    from rsta.wiring import open_log

    file, seconds, log = load_config(config), seconds_of(every, "--every"), open_log()
    with closing(log.database):
        if auto:
            if parent and hasattr(os, "nice"):
                os.nice(10)
            for report in keep_training(log, file, seconds, lambda: parent in (None, os.getppid()), promote=promote):
                print(json.dumps(report) if as_json else f"rsta: {_headline(report)}", flush=True)
            return
        with progress_bars() as progress:
            report = training.train(log, file, progress, promote=promote)
    if as_json:
        print_json(report)
        return
    counts = report["log"]
    say(
        f"The log has {counts['trajectories']:,} trajectories of {counts['tasks']:,} tasks to learn from, with "
        f"{counts['steps']:,} steps, {counts['outcomes']:,} outcomes and {counts['mishaps']:,} calls that went wrong."
    )
    for warning in report["warnings"]:
        say(warning, "yellow")
    if report["model"]:
        print_comparison(report)
    _print_findings(report)
    say(f"\n{_headline(report)}", "bold")


def _print_findings(report: JsonObject) -> None:
    from rsta.learning.train.findings import as_yaml

    harm = [finding["says"] for finding in report["harm"]]
    for title, sentences in (("What does harm", harm), ("What oversight costs and achieves", report["measured"])):
        if sentences:
            say(f"\n{title}", "bold")
            say("\n".join(sentences))
    if harm or report["costs"]:
        say("\nTo keep this whichever model serves, add it to rsta.yaml:\n")
        say(as_yaml(report))


def _headline(report: JsonObject) -> str:
    if report["promoted"]:
        return f"{name_of(report['model']).capitalize()} now serves ({report['basis']}). {report['reason']}"
    if report["reason"].startswith("Nothing learned"):
        return f"{report['reason']} {name_of(report['against']).capitalize()} still serves."
    made = (
        "No model was made, and" if report["model"] in (None, "bundled") else f"Model {report['model']} is stored, but"
    )
    return f"{made} {name_of(report['against'])} still serves. {report['reason']}"


def name_of(model: object) -> str:
    """How a model is called in a sentence."""
    return "the bundled model" if model in ("bundled", None) else f"model {model}"


def evaluate(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="A number or `bundled`. Default: the newest.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Default: the one that serves, else `bundled`.")
    ] = None,
    config: ConfigOption = None,
    tools: ToolsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate a model's utility, beside another's, on trajectories that neither was trained on."""
    from rsta.config.loader import load_config
    from rsta.learning.train import training
    from rsta.wiring import open_log

    file, log = load_config(config), open_log()
    with closing(log.database), progress_bars() as progress:
        report = training.evaluate(log, file, (against, model), progress)
    if as_json:
        print_json(report)
        return
    if report["from_training"]:
        say("Nothing has been logged since it was trained, so these are the held-out figures of its training.")
    print_comparison(report)
    say(f"\n{name_of(report['model']).capitalize()} against {name_of(report['against'])}: {report['reason']}", "bold")


def print_comparison(report: JsonObject) -> None:
    from rsta.learning.train.promotion import ESTIMATORS, MEASURES

    found, names = report["held_out"], (name_of(report["against"]), name_of(report["model"]))
    say(f"\nOn {found['trajectories']:,} held-out trajectories of {found['tasks']:,} tasks", "bold")
    rows = [
        (
            title,
            f"{one['before']:.3f}",
            f"{one['after']:.3f}",
            f"{one['low']:+z.3f} to {one['high']:+z.3f}",
            one["tasks"],
        )
        for name, title in MEASURES.items()
        if (one := found["measures"].get(name)) and (one["before"] or one["after"])
    ]
    if rows:
        print_table(("measure", *names, "change (95%)", "tasks"), rows)
    for name, estimate in dict(zip(names, found["estimates"].values(), strict=True)).items():
        if "unsupported" in estimate:
            say(f"The log cannot estimate the utility of {name}: {estimate['unsupported']}.", "yellow")
            continue
        say(f"Utility of {name}, at an effective sample size of {estimate['effective_size']:,.0f}:")
        for title, one in ((title, estimate[key]) for key, title in ESTIMATORS.items()):
            say(f"  {title:<16} {one['utility']:.3f}  ({one['low']:.3f} to {one['high']:.3f})")


@contextmanager
def training_beside(file: "ConfigFile") -> Iterator[None]:
    """For `learning.auto`. A process of its own cannot slow or crash the server, and it ends when the server does."""
    if not file.config.learning.auto:
        yield
        return
    command = [
        sys.executable,
        "-m",
        "rsta",
        "train",
        "--auto",
        "--config",
        str(file.read_from),
        "--parent",
        str(os.getpid()),
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) as trainer:
        try:
            yield
        finally:
            trainer.terminate()
