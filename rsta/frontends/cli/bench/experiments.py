"""rsta ablate, rsta claims, rsta robustness"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.frontends.cli.bench import tables
from rsta.frontends.cli.bench.options import (
    DEFAULT_EPISODES,
    DEFAULT_LENGTH,
    DEFAULT_TRAIN,
    AgentOption,
    EpisodesOption,
    KOption,
    ModelOption,
    OutOption,
    RankerOption,
    RayOption,
    SeedOption,
    TrainOption,
    WordingsOption,
    WorkersOption,
    WorldOption,
    counts_in,
    names_in,
    plan_for,
    resumable,
)
from rsta.frontends.cli.index import indexed_pipeline, progress_bars
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, say

if TYPE_CHECKING:
    from rsta.taskcards.experiments.plan import Plan


def ablate(
    world: WorldOption = "",
    runs: Annotated[Path | None, typer.Option(metavar="FILE", help="Recorded runs, instead of a world.")] = None,
    k: Annotated[str, typer.Option("--k", metavar="K,...", help="How many steps the agent inspects.")] = "1,2,3,5,all",
    length: Annotated[str, typer.Option(metavar="L,...", help="How many steps a slate has.")] = str(DEFAULT_LENGTH),
    arms: Annotated[str, typer.Option(metavar="NAME,...", help="Default: all, or in a black-box world five.")] = "",
    ranker: RankerOption = None,
    agent: AgentOption = "",
    episodes: EpisodesOption = DEFAULT_EPISODES,
    train: TrainOption = DEFAULT_TRAIN,
    seed: SeedOption = 0,
    wordings: WordingsOption = "test",
    model: ModelOption = None,
    out: OutOption = None,
    processes: WorkersOption = None,
    ray: RayOption = None,
    config: ConfigOption = None,
    tools: ToolsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play the same episodes under each arm and each K, and report what they were worth."""
    from rsta.taskcards.environments import ENVIRONMENTS
    from rsta.taskcards.worlds import WORLDS

    if bool(world) == bool(runs):
        raise RequestError(f"Give either --runs FILE, or --world with one of {', '.join(WORLDS | ENVIRONMENTS)}.")
    ks, own = counts_in(k, "--k", all_too=True), tuple(ranker or ())
    usual = str(DEFAULT_LENGTH), "noisy", DEFAULT_EPISODES, DEFAULT_TRAIN, None
    if runs and (length, agent or "noisy", episodes, train, ray) != usual:
        raise RequestError("--length, --agent, --episodes, --train and --ray need a --world. Leave them out.")
    if runs and (wordings != "test" or model):
        raise RequestError("--wordings and --model need a --world. With --runs, name a `model` in the --config.")
    if runs:
        report = _over_runs(runs, config, tools, names_in(arms), own, ks, seed, out, processes)
    elif tools or (config and agent != "llm"):
        raise RequestError("A world brings its own tools and settings. Of a --config, only --agent llm reads `llm`.")
    else:
        lengths = tuple(filter(None, counts_in(length, "--length")))
        given = {"episodes": episodes, "train": train, "seed": seed, "wordings": wordings, "model": model}
        plan = plan_for(world, names_in(arms), agent, ks=tuple(ks), lengths=lengths, config=config, **given)
        plan = replace(plan, arms=tuple(dict.fromkeys([*plan.arms, *own])))
        report = _sweep(plan, out, processes, ray)
    if as_json:
        print_json(report)
    else:
        (tables.print_agreement if runs else tables.print_sweep)(report)
        _say_where(out, "report.html")


def claims(
    world: WorldOption,
    k: KOption = 2,
    agent: AgentOption = "",
    episodes: EpisodesOption = DEFAULT_EPISODES,
    train: TrainOption = DEFAULT_TRAIN,
    seed: SeedOption = 0,
    wordings: WordingsOption = "test",
    model: ModelOption = None,
    out: OutOption = None,
    processes: WorkersOption = None,
    ray: RayOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test whether order, private signals and ranked oversight each add utility."""
    from rsta.taskcards.experiments.claims import ARMS

    given = {"episodes": episodes, "train": train, "seed": seed, "wordings": wordings, "model": model}
    plan = plan_for(world, ARMS, agent, ks=(k,), lengths=(max(k, DEFAULT_LENGTH),), config=config, **given)
    report = _sweep(plan, out, processes, ray)
    if as_json:
        print_json(report)
    else:
        tables.print_claims(report)
        _say_where(out, "report.html")


def robustness(
    world: WorldOption,
    rewrites: Annotated[str, typer.Option(metavar="NAME,...", help="Default: all.")] = "",
    arms: Annotated[str, typer.Option(metavar="NAME,...", help="As for `rsta ablate`.")] = "rsta",
    ranker: RankerOption = None,
    k: KOption = 2,
    agent: AgentOption = "",
    episodes: EpisodesOption = DEFAULT_EPISODES,
    train: TrainOption = DEFAULT_TRAIN,
    seed: SeedOption = 0,
    wordings: WordingsOption = "test",
    model: ModelOption = None,
    out: OutOption = None,
    processes: WorkersOption = None,
    ray: RayOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename tools, reword schemas and tasks, change the protocol, and see whether utility holds."""
    from rsta.taskcards.experiments.reports.files import write_report
    from rsta.taskcards.experiments.robustness import REWRITES, invariance
    from rsta.taskcards.experiments.workers import workers

    names, chosen = tuple(dict.fromkeys([*names_in(arms), *(ranker or ())])), names_in(rewrites) or REWRITES
    given = {"episodes": episodes, "train": train, "seed": seed, "wordings": wordings, "model": model}
    plan = plan_for(world, names, agent, ks=(k,), lengths=(max(k, DEFAULT_LENGTH),), config=config, **given)
    for rewrite in chosen:
        replace(plan, rewrite=rewrite).check()
    with resumable(out) as folder, workers(processes, ray) as pool, progress_bars() as progress:
        report = plan.as_json() | {"k": k} | invariance(plan, chosen, folder, pool, progress)
        write_report(folder, report, "robustness")
    if as_json:
        print_json(report)
    else:
        tables.print_invariance(report)
        _say_where(out, "robustness.csv")


def _sweep(plan: "Plan", out: Path | None, processes: int | None, ray: str | None) -> JsonObject:
    from rsta.taskcards.experiments.reports.files import write_report
    from rsta.taskcards.experiments.results import Results
    from rsta.taskcards.experiments.summary import report_on
    from rsta.taskcards.experiments.sweep import run
    from rsta.taskcards.experiments.workers import workers

    plan.check()
    with resumable(out) as folder, workers(processes, ray) as pool, progress_bars() as progress:
        report = report_on(run(plan, Results(folder), pool, progress), plan.about())
        write_report(folder, report)
    return report


def _over_runs(
    path: Path,
    config: Path | None,
    tools: list[Path] | None,
    names: tuple[str, ...],
    own: tuple[str, ...],
    ks: list[int | None],
    seed: int,
    out: Path | None,
    processes: int | None,
) -> JsonObject:
    from rsta.config.loader import load_config
    from rsta.taskcards.experiments import arms, recorded
    from rsta.taskcards.experiments.plan import find_arm
    from rsta.taskcards.experiments.recorded_jobs import RunsPlan
    from rsta.taskcards.experiments.recorded_models import SERVING, Served
    from rsta.taskcards.experiments.reports.files import write_report
    from rsta.taskcards.experiments.workers import workers

    if out and (out / "run.json").exists():
        raise RequestError(f"{out} holds the sweep of a world. Use another --out.")
    if unfit := [name for name in names if name in arms.ARMS and name not in recorded.ARMS]:
        raise RequestError(f"The arm {unfit[0]} needs a world. With --runs there are {', '.join(recorded.ARMS)}.")
    wanted = dict.fromkeys([*(names or recorded.ARMS), *own])
    chosen = [SERVING if name == SERVING.name else find_arm(name) for name in wanted]
    served = Served.of_the_service() if SERVING.name in wanted else None
    with resumable(out) as folder:
        plan = RunsPlan(path, config, tuple(tools or ()), seed, folder / "work", served)
        with indexed_pipeline(config, tools) as pipeline:
            settings = recorded.settings_of(plan, load_config(config), pipeline)
        with workers(processes) as pool, progress_bars() as progress:
            report = {"file": path.name, "seed": seed, "arms": {arm.name: arm.about for arm in chosen}}
            report |= recorded.ablate_runs(plan, settings, chosen, ks, pool, progress)
    if out:
        write_report(out, report)
    return report


def _say_where(out: Path | None, name: str) -> None:
    say(f"\nAll figures: {out / name}" if out else "\nAdd --out DIR for all figures, as files.", "dim")
