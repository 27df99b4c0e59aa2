"""rsta inventory"""

from collections.abc import Iterable
from typing import Annotated

import typer
from rich.text import Text

from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.frontends.cli.index import indexed_pipeline
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import call_text, console, mode_text, plain, print_json, print_table, say, why_text

_WIDE = 140
"""In fewer columns than this, steps and reasons side by side would both be folded."""


def inventory(
    task: Annotated[str, typer.Argument(metavar="TEXT", help="What the principal wants.")],
    config: ConfigOption = None,
    tools: ToolsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show every step that a task gives rise to, and those ruled out. Nothing is logged."""
    import time

    from rsta.candidates.context import Context
    from rsta.candidates.trajectories import advance
    from rsta.core.requests import RankRequest, parse
    from rsta.core.state import Trajectory
    from rsta.learning.diagnose.replay import inventory_of

    trajectory, _ = advance(Trajectory(""), parse(RankRequest, {"task": task}), time.time())
    with indexed_pipeline(config, tools) as pipeline:
        ranking = pipeline.rank(Context(trajectory.state, pipeline.sources.current()))
    found = inventory_of(ranking) | {"warnings": ranking.warnings}
    if as_json:
        print_json(found)
        return
    print_inventory(f"Inventory: {len(found['inventory'])} steps, {len(found['ruled_out'])} ruled out", found)
    for warning in ranking.warnings:
        say(f"Warning: {warning}", "yellow")


def print_inventory(title: str, found: JsonObject) -> None:
    say(title, "bold")
    rows: list[tuple[Text, ...]] = [
        (
            plain(str(entry["rank"])),
            *(plain(f"{entry[figure]:z.3f}") for figure in ("score", "p", "q")),
            mode_text(entry),
            plain(call_text(entry), "bold" if entry["propensity"] else ""),
            _with_private(why_text(entry), entry),
        )
        for entry in found["inventory"]
    ]
    if console().width >= _WIDE:
        print_table(("#", "score", "p", "q", "mode", "step", "why"), rows)
    else:
        stacked = ((*row[:5], _stacked(row[5:])) for row in rows)
        print_table(("#", "score", "p", "q", "mode", "step, and why"), stacked)
    say("\nscore: expected utility; p: chance that it is a right next step; q: chance of harm", "dim")
    say("Lines with > hold signals and notes that no agent sees.", "dim")
    if found["ruled_out"]:
        say("\nRuled out", "bold")
        print_table(("step", "why"), ((call_text(e), _with_private(e["reason"], e)) for e in found["ruled_out"]))


def _with_private(public: str, entry: JsonObject) -> Text:
    signals = (f"{name}: {shorten(_signal_text(row), 200)}" for name, row in entry["signals"].items())
    lines = [*signals, *entry["notes"]]
    if (was := entry.get("before_learning")) and (
        was["rank"] != entry["rank"] or abs(was["score"] - entry["score"]) > 0.01
    ):
        place = f"#{was['rank']}, " if was["rank"] else ""
        lines.append(f"before learning: {place}score {was['score']:z.3f}, p {was['p']:.3f}, q {was['q']:.3f}")
    return _stacked([plain(public), *(plain(f"> {line}", "cyan") for line in lines)])


def _stacked(lines: Iterable[Text]) -> Text:
    return Text("\n").join(line for line in lines if line)


def _signal_text(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{field}={_signal_text(inner)}" for field, inner in value.items())
    return value if isinstance(value, str) else compact(value)
