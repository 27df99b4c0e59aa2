"""rsta play, rsta report"""

import signal
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.core.errors import RequestError
from rsta.frontends.cli.bench import tables
from rsta.frontends.cli.bench.options import (
    DEFAULT_EPISODES,
    DEFAULT_LENGTH,
    DEFAULT_TRAIN,
    EpisodesOption,
    KOption,
    ModelOption,
    SeedOption,
    TrainOption,
    WorldOption,
    names_in,
    plan_for,
)
from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.logs import announce
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import print_json, say
from rsta.frontends.cli.workers import listen

if TYPE_CHECKING:
    import socket

    from rsta.taskcards.sessions.outside import TaskServer


def play(
    world: WorldOption,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Keeps the episodes. Several players can share it.")],
    arm: Annotated[str, typer.Option(metavar="NAME", help="Such as rsta, notes, tool-search or all-tools.")] = "rsta",
    k: KOption = 5,
    player: Annotated[str, typer.Option(metavar="NAME", help="What plays, for the report.")] = "an outside agent",
    episodes: EpisodesOption = DEFAULT_EPISODES,
    most: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Hand out no more tasks than these. 0 only trains the arm.")
    ] = None,
    train: TrainOption = DEFAULT_TRAIN,
    trained_in: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the arm's training from this sweep's --out.")
    ] = None,
    seed: SeedOption = 0,
    model: ModelOption = None,
    http: Annotated[bool, typer.Option("--http", help="Serve at /mcp on loopback, and not on stdio.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --http. Default: 8000; 0 takes a free one.")
    ] = None,
) -> None:
    """Serve a world's episodes over MCP to an agent of yours, under one arm, and score them."""
    import anyio

    from rsta.mcp_server.streams import serve_stdio
    from rsta.taskcards.experiments import sweep
    from rsta.taskcards.experiments.plan import OUTSIDE
    from rsta.taskcards.experiments.results import Results
    from rsta.taskcards.experiments.workers import workers
    from rsta.taskcards.sessions.outside import TaskQueue, TaskServer

    if port is not None and not http:
        raise RequestError("--port is for --http. Add --http, or leave out --port to serve on stdio.")
    given = {"episodes": episodes, "train": train, "seed": seed, "model": model, "player": player}
    plan, results = plan_for(world, (arm,), OUTSIDE, ks=(k,), lengths=(max(k, DEFAULT_LENGTH),), **given), Results(out)
    with results.claimed(sweep.settings_of(plan), wait=True), workers(1) as pool, progress_bars() as progress:
        results.refuse_changed_arms(results.episodes(), plan.sources_of_arms())
        if trained_in:
            results.take_training(plan.the_arm(arm).trained_as or arm, Results(trained_in))
        trained = sweep.train(plan, plan.arms, results, pool, progress)
        results.keep_about(plan.about())
    if most == 0:
        return
    with closing(TaskQueue(plan, results, trained, most or plan.episodes)) as tasks:
        if http:
            _serve_http(TaskServer(tasks), listen("127.0.0.1", 8000 if port is None else port, 1)[0])
        else:
            anyio.run(serve_stdio, TaskServer(tasks))


def _serve_http(server: "TaskServer", listener: "socket.socket") -> None:
    import uvicorn

    announce(f"rsta serves episodes at http://127.0.0.1:{listener.getsockname()[1]}/mcp")
    config = uvicorn.Config(
        server.streamable_http_app(), log_config=None, access_log=False, timeout_graceful_shutdown=3
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the world is closed either way
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of `rsta play` or of a world's sweep.")],
    arms: Annotated[str, typer.Option(metavar="NAME,...", help="Default: all that it holds.")] = "",
    as_json: JsonOption = False,
) -> None:
    """Write the report of all that a results folder holds, on the tasks that every arm has finished."""
    from rsta.taskcards.experiments.reports.files import write_report
    from rsta.taskcards.experiments.results import Results
    from rsta.taskcards.experiments.summary import report_of_folder

    write_report(folder, found := report_of_folder(Results(folder), names_in(arms)))
    if as_json:
        print_json(found)
    else:
        tables.print_sweep(found)
        say(f"\nAll figures: {folder / 'report.html'}", "dim")
