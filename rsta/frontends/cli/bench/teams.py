"""rsta team, and rsta optimize"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from rsta.core.errors import ConfigError, RequestError, did_you_mean
from rsta.core.values import JsonObject, shorten
from rsta.frontends.cli.index import progress_bars
from rsta.frontends.cli.judge import print_grades
from rsta.frontends.cli.options import ConfigOption, JsonOption, RubricOption
from rsta.frontends.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from rsta.config.file import ConfigFile
    from rsta.taskcards.tuning.trials import TrialEpisode

_Seed: TypeAlias = Annotated[int, typer.Option(metavar="S", help="The same seed gives the same result.")]
_FEWEST = 8


def team(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The team's service. It is written if it is not there.")
    ],
    conversations: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="How many to play.")] = 20,
    seed: _Seed = 0,
    again: Annotated[bool, typer.Option("--again", help="Simulate the logged conversations again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Play simulated customers against a grocery team that takes its steps from rsta."""
    from rsta.config.loader import load_config
    from rsta.config.rubrics import load_rubric
    from rsta.learning.diagnose.judging import logged
    from rsta.learning.diagnose.judging.grading import Judge
    from rsta.service import Service
    from rsta.taskcards.team.orchestrator import GroceryTeam
    from rsta.taskcards.team.shop import write_team
    from rsta.taskcards.tuning.trials import TrialEpisode, logged_episodes
    from rsta.wiring import build_pipeline, open_log

    if not (folder / "rsta.yaml").exists():
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise RequestError(f"{folder} holds something else. Name an empty or a new folder.")
        write_team(folder)
    file, players, log, ids = load_config(folder / "rsta.yaml"), GroceryTeam(), open_log(folder / "state"), []
    rubric = load_rubric("shopping", file)
    with (
        Service(file, build_pipeline(file, []), log) as service,
        Judge(rubric.rubric, file) as judge,
        progress_bars() as report,
    ):
        fresh = [TrialEpisode(f"customer-{seed}-{number}") for number in range(conversations)]
        if not (episodes := logged_episodes(log, conversations) if again else fresh):
            raise RequestError(f"{folder} has no logged conversation yet. Leave out --again.")
        for episode in episodes:
            ids.append(players.play(service, *episode))
            report("Playing", len(ids), len(episodes))
        grades = logged.grade_all(log, judge, rubric, logged.named(log, ids), partial(report, "Grading"), keep=True)
        found = logged.summary(list(grades)) | {"replayed_turns": players.replayed, "persona_turns": players.improvised}
    if as_json:
        print_json(found)
        return
    print_grades(found)
    say(f"\nAll simulated. Customers' turns: {players.replayed} replayed, {players.improvised} by a persona.")
    say(f"For `rsta judge`, `rsta why` and the console, set RSTA_DATA_DIR={folder / 'state'}", "dim")


def optimize(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the diff, the report, and the episodes to resume from.")
    ],
    config: ConfigOption = None,
    rubric: RubricOption = "shopping",
    simulator: Annotated[str | None, typer.Option(metavar="MODULE:CLASS", help="Default: the grocery team.")] = None,
    per_component: Annotated[bool, typer.Option("--per-component", help="Each by its own checks, in turn.")] = False,
    budget: Annotated[int, typer.Option(metavar="N", min=1, help="Episodes that the search may play.")] = 600,
    episodes: Annotated[int, typer.Option(metavar="N", min=_FEWEST, max=100_000, help="Different ones in all.")] = 120,
    from_log: Annotated[bool, typer.Option("--from-log", help="Start each from a logged conversation.")] = False,
    own: Annotated[
        list[str] | None, typer.Option("--try", metavar="PATH=VALUE", help="Test this change, and search for none.")
    ] = None,
    seed: _Seed = 0,
    as_json: JsonOption = False,
) -> None:
    """Tune the settings under `tune` in a simulator, and give a diff to apply."""
    from rsta.config.loader import load_config
    from rsta.config.rubrics import load_rubric
    from rsta.learning.diagnose.judging.grading import Judge
    from rsta.taskcards.tuning.bundles import starting_bundle
    from rsta.taskcards.tuning.gate import Measure
    from rsta.taskcards.tuning.search import Tuner
    from rsta.taskcards.tuning.trials import Trials

    file = load_config(config)
    change = starting_bundle(file) | dict(_setting(file, text) for text in own or ())
    if own and change == starting_bundle(file):
        raise RequestError("rsta.yaml has that value already. Give --try another.")
    measure, (players, basis) = load_rubric(rubric or "", file), _simulator(simulator, file)
    try:
        out.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise ConfigError(f"{out} cannot be written ({error.strerror}). Name another folder.") from None
    with Judge(measure.rubric, file) as judge, progress_bars() as report:
        trials = Trials(file, measure, judge, players, out / "episodes.jsonl", basis)
        tuner = Tuner(file, measure.rubric, trials, _episodes(episodes, seed, from_log), seed)
        total = episodes + (episodes if own else budget)
        trials.on_episode = lambda: report("Episodes", min(len(trials.used), total), total)
        if own:
            tuner.consider(change, Measure(measure.rubric), always_held_out=True)
        else:
            tuner.tune(budget, per_component=per_component)
        found = tuner.report()
    (out / "rsta.diff").unlink(missing_ok=True)
    if found["diff"]:
        (out / "rsta.diff").write_bytes(found["diff"].encode())
    (out / "report.json").write_text(json.dumps(found, indent=2), encoding="utf-8")
    if as_json:
        print_json(found)
    else:
        _print_report(found, f"patch {file.path} {out / 'rsta.diff'}")


def _setting(file: "ConfigFile", text: str) -> tuple[str, Any]:
    from rsta.taskcards.tuning.bundles import spans_of

    (path, _, value), spans = text.partition("="), spans_of(file)
    if path not in spans:
        raise RequestError(f"{path} is not under `tune`.{did_you_mean(path, spans)} Write --try PATH=VALUE.")
    if (span := spans[path]) == "text":
        return path, value
    with suppress(ValueError):
        number = int(value) if type(span[0]) is type(span[1]) is int else float(value)
        if span[0] <= number <= span[1]:
            return path, number
    raise RequestError(f"{path} takes a number like those of its range, {span[0]} to {span[1]}.")


def _simulator(name: str | None, file: "ConfigFile") -> tuple[Any, str]:
    """Also its source, so that a changed one does not resume from another's episodes."""
    import inspect

    from rsta.config.classes import load_class
    from rsta.taskcards.team.orchestrator import GroceryTeam

    kind = load_class(name, file.folder) if name else GroceryTeam
    if not callable(getattr(kind, "play", None)):
        raise ConfigError(f"{name} needs a method play(self, service, seed, logged) that returns a trajectory's id.")
    return kind(), f"{name} {inspect.getsource(inspect.getmodule(kind) or kind)}"


def _episodes(count: int, seed: int, from_log: bool) -> list["TrialEpisode"]:
    from random import Random

    from rsta.store.database import opened_existing
    from rsta.store.log import Log
    from rsta.taskcards.tuning.trials import TrialEpisode, logged_episodes

    if not from_log:
        return [TrialEpisode(f"customer-{seed}-{number}") for number in range(count)]
    with opened_existing() as database:
        found = logged_episodes(Log(database), count)
    if len(found) < _FEWEST:
        raise RequestError(f"The log has conversations of {len(found)} principals, and --from-log needs {_FEWEST}.")
    return Random(seed).sample(found, len(found))


def _print_report(found: JsonObject, command: str) -> None:
    changes = (
        ", ".join(f"{path}={shorten(str(v), 40)}" for path, v in one["change"].items()) for one in found["tried"]
    )
    rows = (
        (change, f"{one['gain']:+.3f}", one["verdict"]) for change, one in zip(changes, found["tried"], strict=True)
    )
    print_table(("change", "gain", "verdict"), rows)
    say(f"\nOn {found['episodes']} simulated episodes that chose nothing:", "bold")
    for name in ("score", "passed"):
        one, change = found[name], found[name]["change"]
        span = f"{change['mean']:+.3f} [{change['low']:+.3f}, {change['high']:+.3f}]"
        say(f"{name:<8}{one['before']:.3f} to {one['after']:.3f}, a change of {span}")
    for note in found["notes"]:
        say(note, "yellow")
    if found["vetoed_by"]:
        say(f"No diff: {', '.join(found['vetoed_by'])} fails more often there. Try again with more --episodes.", "red")
    elif found["diff"]:
        say(f"\n{found['diff']}\nTo apply it: {command}")
    else:
        say("Nothing to change.")
