"""rsta explain"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated

import typer
from rich.text import Text

from rsta.cli.options import JsonOption
from rsta.cli.output import call_text, console, mode_text, plain, print_json, print_table, say, why_text
from rsta.core.errors import NotFoundError, did_you_mean
from rsta.core.values import Json, JsonObject, compact, shorten

_LARGEST = 8
_WIDE = 140
"""In fewer columns than this, steps and reasons side by side would both be folded."""


def explain(
    slate: Annotated[str | None, typer.Argument(metavar="SLATE", help="A slate_id. Default: the latest slate.")] = None,
    object: Annotated[str | None, typer.Option("--object", help="List every feature of this tool or item.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a logged decision: the whole inventory, its signals, and what each feature contributed."""
    from contextlib import closing

    from rsta.learning.replay import explanation
    from rsta.wiring import open_log

    log = open_log()
    with closing(log.database):
        found = explanation(log, slate.split(".")[0] if slate else None)
    if object is not None and object not in found["features"]:
        raise NotFoundError(f"{object} was not retrieved for this slate.{did_you_mean(object, found['features'])}")
    if as_json:
        print_json(found)
        return
    _print_header(found)
    _print_inventory(found)
    shown = [
        entry["object"] for entry in found["inventory"] if entry["propensity"] and entry["object"] in found["features"]
    ]
    for name in [object] if object else dict.fromkeys(shown):
        _print_features(name, found["features"][name], None if object else _LARGEST)


def _print_header(found: JsonObject) -> None:
    said = [event["text"] for event in found["events"] if event.get("speaker") == "principal"]
    say(f"Slate {found['slate_id']} of trajectory {found['trajectory_id']}", "bold")
    facts = [
        ("Time", datetime.fromtimestamp(found["time"], UTC).strftime("%Y-%m-%d %H:%M:%S UTC")),
        ("Last said", shorten(said[-1], 200)),
        ("Last calls", ", ".join([shorten(e["object"], 40) for e in found["events"] if "object" in e][-5:])),
        ("Trace", found["trace_id"]),
        ("Hashes", ", ".join(f"{name} {value[:12]}" for name, value in found["hashes"].items())),
        ("Replay", "the same order" if found["replays_to_same_order"] else "ANOTHER order"),
        *(("Outcome", text) for text in [*map(_outcome_text, found["outcomes"])] or ["none reported"]),
        *(("Warning", warning) for warning in found["warnings"]),
    ]
    for label, text in facts:
        if text:
            say(f"{label:<12}{text}", "yellow" if label == "Warning" else "")


def _outcome_text(outcome: JsonObject) -> str:
    ending = {True: "success", False: "failure", None: "unknown"}[outcome["success"]]
    utility = "" if outcome["utility"] is None else f", utility {outcome['utility']:.3g}"
    return f"{ending}{utility} ({outcome['outcome_id']})"


def _print_inventory(found: JsonObject) -> None:
    shown = sum(bool(entry["propensity"]) for entry in found["inventory"])
    say(f"\nInventory: the agent saw the first {shown} of {len(found['inventory'])}", "bold")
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
    return _stacked([plain(public), *(plain(f"> {line}", "cyan") for line in (*signals, *entry["notes"]))])


def _stacked(lines: Iterable[Text]) -> Text:
    return Text("\n").join(line for line in lines if line)


def _signal_text(value: Json) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{field}={_signal_text(inner)}" for field, inner in value.items())
    return value if isinstance(value, str) else compact(value)


def _print_features(name: str, parts: list[JsonObject], limit: int | None) -> None:
    say(f"\nFeatures of {name}", "bold")
    rows = [
        (p["name"], "" if p["value"] is None else f"{p['value']:.3g}", f"{p['contribution']:+z.3f}")
        for p in parts[:limit]
    ]
    if rest := parts[len(rows) :]:
        rows.append((f"{len(rest)} others (see --object)", "", f"{sum(p['contribution'] for p in rest):+.3f}"))
    print_table(("feature", "value", "contribution"), rows)
