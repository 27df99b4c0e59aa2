"""rsta explain"""

from typing import Annotated

import typer

from rsta.cli.options import JsonOption
from rsta.cli.output import call_text, print_json, print_table, say, why_text
from rsta.core.errors import NotFoundError, did_you_mean
from rsta.core.values import JsonObject, compact, shorten

_LARGEST = 8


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
    print_inventory(found)
    shown = [
        entry["object"] for entry in found["inventory"] if entry["propensity"] and entry["object"] in found["features"]
    ]
    for name in [object] if object else dict.fromkeys(shown):
        _print_features(name, found["features"][name], None if object else _LARGEST)


def _print_header(found: JsonObject) -> None:
    said = [event["text"] for event in found["events"] if event.get("speaker") == "principal"]
    say(f"Slate {found['slate_id']} of trajectory {found['trajectory_id']}", "bold")
    say(f"Latest words: {shorten(said[-1], 200)}")
    say("Hashes: " + ", ".join(f"{name} {value[:12]}" for name, value in found["hashes"].items()))
    say(f"Replays to {'the same' if found['replays_to_same_order'] else 'ANOTHER'} order.")
    for outcome in found["outcomes"]:
        say(
            f"Outcome {outcome['outcome_id']}: success {compact(outcome['success'])}, utility {compact(outcome['utility'])}"
        )
    for warning in found["warnings"]:
        say(f"Warning: {warning}", "yellow")
    say()


def print_inventory(found: JsonObject) -> None:
    rows = [
        (
            f"{entry['rank']}{'*' if entry['propensity'] else ''}",
            *(f"{entry[figure]:.3f}" for figure in ("score", "p", "q")),
            entry["mode"],
            call_text(entry),
            "\n".join([why_text(entry), *_private(entry)]),
        )
        for entry in found["inventory"]
    ]
    print_table(("#", "score", "p", "q", "mode", "step", "why, and signals"), rows)
    say("* shown to the agent; p: chance that it is a right next step; q: chance of harm", "dim")
    if found["ruled_out"]:
        say("\nRuled out", "bold")
        print_table(
            ("step", "why"), ((call_text(e), "\n".join([e["reason"], *_private(e)])) for e in found["ruled_out"])
        )


def _private(entry: JsonObject) -> list[str]:
    return [*(f"{name}: {shorten(compact(row), 200)}" for name, row in entry["signals"].items()), *entry["notes"]]


def _print_features(name: str, parts: list[JsonObject], limit: int | None) -> None:
    say(f"\nFeatures of {name}", "bold")
    rows = [
        (p["name"], "" if p["value"] is None else f"{p['value']:.3g}", f"{p['contribution']:+.3f}")
        for p in parts[:limit]
    ]
    if rest := parts[len(rows) :]:
        rows.append((f"{len(rest)} others (see --object)", "", f"{sum(p['contribution'] for p in rest):+.3f}"))
    print_table(("feature", "value", "contribution"), rows)
