"""rsta judge"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.options import ConfigOption, JsonOption, RubricOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from rsta.config.rubrics import RubricFile
    from rsta.learning.diagnose.judging.grading import Judge
    from rsta.store.log import Log

judge = typer.Typer(invoke_without_command=True)

_Since: TypeAlias = Annotated[str | None, typer.Option(metavar="DURATION", help="Only the last 2h, 7d and so on.")]
_SHOWN = 20
_VERDICTS = {True: "passed", False: "failed", None: "undecided"}


@contextmanager
def _opened(rubric: str | None, config: Path | None) -> Iterator[tuple["Log", "Judge", "RubricFile"]]:
    from rsta.config.loader import load_config
    from rsta.config.rubrics import load_rubric
    from rsta.learning.diagnose.judging.grading import Judge
    from rsta.learning.diagnose.judging.logged import check_tools
    from rsta.store.database import opened_existing
    from rsta.store.log import Log

    if rubric is None:
        raise RequestError("Add --rubric FILE, or --rubric shopping. `rsta judge template` prints one to start from.")
    file = load_rubric(rubric, service := load_config(config))
    with opened_existing() as database, Judge(file.rubric, service) as grader:
        check_tools(log := Log(database), file.rubric)
        yield log, grader, file


def _start(since: str | None) -> float:
    return time.time() - seconds_of(since, "--since") if since else 0.0


@judge.callback()
def grade(
    context: typer.Context,
    rubric: RubricOption = None,
    trajectory: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this one. Repeatable.")] = None,
    since: _Since = None,
    idle: Annotated[str, typer.Option(metavar="DURATION", help="After this, one with no outcome is over.")] = "30m",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Store no outcome.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Grade logged trajectories by a rubric, into outcomes that training uses."""
    if context.invoked_subcommand:
        return
    from rsta.learning.diagnose.judging import logged

    with _opened(rubric, config) as (log, grader, file), progress_bars() as report:
        wanted = (
            logged.named(log, trajectory)
            if trajectory
            else logged.ended(log, _start(since), seconds_of(idle, "--idle"))
        )
        found = logged.summary(
            list(logged.grade_all(log, grader, file, wanted, partial(report, "Grading"), keep=not dry_run))
        )
    if as_json:
        print_json(found)
    elif not wanted:
        say(f"No trajectory is over yet: none has an outcome, or has been idle for {idle}. Try --idle 0s.")
    else:
        (_print_each if trajectory else print_grades)(found)
        say("Nothing was stored." if dry_run else "The grades are stored as outcomes.", "dim")


def print_grades(found: JsonObject) -> None:
    say(f"{found['passed']:,} passed, {found['failed']:,} failed, {found['undecided']:,} undecided.", "bold")
    say()
    statuses = dict.fromkeys(["pass", "fail", *(status for counts in found["checks"].values() for status in counts)])
    rows = ((name, *(counts.get(status, 0) for status in statuses)) for name, counts in found["checks"].items())
    print_table(("check", *statuses), rows)
    checks = (check for one in found["grades"] for check in one["checks"].items())
    for name, note in {
        n: c.get("note") for n, c in checks if c["status"] in ("error", "unreachable", "garbled")
    }.items():
        say(f"{name}: {note}", "yellow")


def _print_each(found: JsonObject) -> None:
    for one in found["grades"]:
        score = "" if one["score"] is None else f", with a score of {one['score']:.2f}"
        say(f"{one['trajectory_id']}: {_VERDICTS[one['passed']]}{score}", "bold")
        print_table(
            ("check", "result", "note"), ((n, c["status"], c.get("note", "")) for n, c in one["checks"].items())
        )


@judge.command()
def calibrate(
    rubric: RubricOption = None, since: _Since = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Compare a rubric's verdicts with the operator's and imported runs' own."""
    from rsta.learning.diagnose.judging import logged

    with _opened(rubric, config) as (log, grader, file), progress_bars() as report:
        found = logged.calibrate(log, grader, file, _start(since), partial(report, "Grading"))
    if as_json:
        print_json(found)
        return
    say(f"{found['labelled']:,} have a label; the rubric leaves {found['undecided']:,} of them undecided.", "bold")
    for name, one in found["figures"].items():
        say(f"{name.replace('_', ' '):<19}{one['value']:.3f} [{one['low']:.3f}, {one['high']:.3f}]")
    for warning in found["warnings"]:
        say(warning, "yellow")
    if differing := found["disagreements"]:
        say()
        rows = (
            (d["trajectory_id"], _VERDICTS[d["label"]], _VERDICTS[d["passed"]], ", ".join(d["failed"]))
            for d in differing
        )
        print_table(("trajectory", "label", "rubric", "failed checks"), list(rows)[:_SHOWN], whole=["trajectory"])
    if len(differing) > _SHOWN:
        say(f"and {len(differing) - _SHOWN:,} more; --json lists all", "dim")


@judge.command()
def template() -> None:
    """Print the shopping rubric, to start your own from."""
    from rsta.config.rubrics import SHIPPED

    print(SHIPPED["shopping"].read_text(encoding="utf-8"), end="")
