"""rsta why"""

import time
from pathlib import Path
from typing import Annotated

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject, shorten
from rsta.frontends.cli.options import JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say

_LATEST = 10


def why(
    trajectory: Annotated[
        str | None, typer.Argument(metavar="TRAJECTORY", help="Without one, sum over all that went wrong.")
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", metavar="K", min=1, help="Steps that the agent inspects. Default: all shown.")
    ] = None,
    wrong_step: Annotated[int | None, typer.Option(metavar="N", min=1, help="Your label; it is not stored.")] = None,
    better_step: Annotated[
        str | None, typer.Option(metavar="STEP", help='With --wrong-step: as in "verify check_fit" or "ask".')
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DURATION", help="Sum over the last 2h, 7d and so on.")] = None,
    sweep: Annotated[Path | None, typer.Option(metavar="DIR", help="Read the --out of a sweep, not the log.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Name the step and the stage at which a trajectory went wrong."""
    if better_step and not wrong_step:
        raise RequestError("--better-step needs --wrong-step. `rsta why TRAJECTORY` numbers the steps.")
    if sweep and (wrong_step or k or since):
        raise RequestError("A sweep's verdicts were made as it ran. Leave out --k, --since and --wrong-step.")
    if wrong_step and not trajectory:
        raise RequestError("--wrong-step needs a TRAJECTORY.")
    found = _of_sweep(sweep, trajectory) if sweep else _of_log(trajectory, k, wrong_step, better_step, since)
    if as_json:
        print_json(found)
    else:
        (_print_verdict if trajectory else _print_tally)(found)


def _of_log(id: str | None, k: int | None, step: int | None, better: str | None, since: str | None) -> JsonObject:
    from rsta.core.telemetry.export import export_from_environment
    from rsta.learning.diagnose.attribution import logged
    from rsta.learning.diagnose.attribution.forks import Label
    from rsta.store.database import opened_existing
    from rsta.store.log import Log

    start = time.time() - seconds_of(since, "--since") if since else 0.0
    export_from_environment()
    with opened_existing() as database:
        log, label = Log(database), Label(step, better) if step else None
        return (logged.why(log, id, k, label) if id else logged.tally(log, start, k)).model_dump()


def _of_sweep(folder: Path, id: str | None) -> JsonObject:
    from rsta.core.telemetry.export import export_from_environment
    from rsta.learning.diagnose.attribution.logged import tally_of
    from rsta.learning.diagnose.attribution.verdicts import emit
    from rsta.taskcards.experiments.results import Results

    if id is None:
        return tally_of(Results(folder).verdicts()).model_dump()
    export_from_environment()
    emit(verdict := Results(folder).verdict(id))
    return verdict.model_dump()


def _print_verdict(found: JsonObject) -> None:
    stage = f"Stage: {found['stage']}. " if found["step"] else ""
    say(stage + found["summary"], "bold")
    facts = {"Basis": found["basis"], "Failure modes": ", ".join(found["failure_modes"]), "Slate": found["slate_id"]}
    for name, text in ({"Agent": found.get("agent")} | facts).items():
        if text:
            say(f"{name:<15}{text}")
    if found["steps"]:
        say()
        print_table(("", "#", "step"), ((">" * (n == found["step"]), n, s) for n, s in enumerate(found["steps"], 1)))


def _print_tally(found: JsonObject) -> None:
    say(f"{found['failed']:,} went wrong.", "bold")
    if not found["failed"]:
        return
    for heading, counts in (("stage", found["stages"]), ("failure mode", found["failure_modes"])):
        say()
        print_table((heading, "count"), counts.items())
    say()
    rows = ((v["trajectory_id"], v["stage"], shorten(v["summary"], 240)) for v in found["verdicts"][:_LATEST])
    print_table(("trajectory", "stage", "why"), rows, whole=("trajectory",))
    if found["failed"] > _LATEST:
        say(f"and {found['failed'] - _LATEST:,} more; --json lists all", "dim")
