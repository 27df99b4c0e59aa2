"""rsta explain"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from rsta.core.errors import NotFoundError, did_you_mean
from rsta.core.values import JsonObject, shorten
from rsta.frontends.cli.inventory import print_inventory
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.outcomes import terms_text
from rsta.frontends.cli.output import print_json, print_table, say

_LARGEST = 8


def explain(
    slate: Annotated[str | None, typer.Argument(metavar="SLATE", help="A slate_id. Default: the latest slate.")] = None,
    object: Annotated[str | None, typer.Option("--object", help="List every feature of this tool or item.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a logged decision: the whole inventory, its signals, and what each feature contributed."""
    from contextlib import closing

    from rsta.learning.diagnose.replay import explanation
    from rsta.wiring import open_log

    log = open_log()
    with closing(log.database):
        found = explanation(log, slate.split(".")[0] if slate else None)
    meant = [name for name in found["features"] if name.partition(".")[2] == object]
    object = meant[0] if object not in found["features"] and len(meant) == 1 else object
    if object is not None and object not in found["features"]:
        raise NotFoundError(f"{object} was not retrieved for this slate.{did_you_mean(object, found['features'])}")
    if as_json:
        print_json(found)
        return
    _print_header(found)
    seen = sum(bool(entry["propensity"]) for entry in found["inventory"])
    print_inventory(f"\nInventory: the agent saw the first {seen} of {len(found['inventory'])}", found)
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
        ("Ranker", found["ranker"]),
        ("Explored", "the first step was drawn at random" if found["explored"] else ""),
        ("Replay", "the same order" if found["replays_to_same_order"] else "ANOTHER order"),
        *(("Outcome", text) for text in [*map(_outcome_text, found["outcomes"])] or ["none reported"]),
        *(("Warning", warning) for warning in found["warnings"]),
    ]
    for label, text in facts:
        if text:
            say(f"{label:<12}{text}", "yellow" if label == "Warning" else "")


def _outcome_text(outcome: JsonObject) -> str:
    utility = "" if outcome["utility"] is None else f", utility {outcome['utility']:.3g}"
    about = [outcome.get("event"), *(f"{field} {value}" for field, value in outcome.get("by", {}).items())]
    label = ", ".join(filter(None, about)) or outcome.get("outcome_id")
    return f"{outcome['source']}: {terms_text(outcome)}{utility}{f' ({label})' if label else ''}"


def _print_features(name: str, parts: list[JsonObject], limit: int | None) -> None:
    say(f"\nFeatures of {name}", "bold")
    rows = [
        (p["name"], "" if p["value"] is None else f"{p['value']:.3g}", f"{p['contribution']:+z.3f}")
        for p in parts[:limit]
    ]
    if rest := parts[len(rows) :]:
        rows.append((f"{len(rest)} others (see --object)", "", f"{sum(p['contribution'] for p in rest):+.3f}"))
    print_table(("feature", "value", "contribution"), rows)
