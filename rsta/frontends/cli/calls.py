"""rsta calls"""

import time
from contextlib import closing
from itertools import islice
from typing import Annotated

import typer

from rsta.core.values import JsonObject, compact, shorten
from rsta.frontends.cli.options import JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say, time_text


def calls(
    held: Annotated[
        bool, typer.Option("--held", help="Only those that rules stopped, or in shadow would have.")
    ] = False,
    since: Annotated[str | None, typer.Option(metavar="DURATION", help="Only the last 2h, 7d and so on.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many, newest first.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """List the calls that came to the gateway, with what the rules said of each."""
    from rsta.store.calls import calls_since
    from rsta.store.database import opened

    now = time.time()
    start = now - seconds_of(since, "--since") if since else 0.0
    with (
        opened() as database,
        database.scanning() as connection,
        closing(calls_since(connection, start, now, newest_first=True)) as logged,
    ):
        wanted = ((call, seen) for call, seen in logged if not held or call.verdict in ("held", "refused"))
        entries = [
            {name: value for name, value in vars(call).items() if name != "step"}
            | {"shadowed": call.shadowed, "result": call.step and call.step.result}
            | vars(seen)
            for call, seen in islice(wanted, limit)
        ]
    if as_json:
        print_json(entries)
    elif entries:
        print_table(("time", "status", "caller", "call", "why"), map(_row, entries), whole=("time",))
    else:
        say("No such calls in the log.")


def _row(entry: JsonObject) -> tuple[str, ...]:
    why = [f"In shadow: would have been {entry['verdict']}"] if entry["shadowed"] else []
    why += [f"{', '.join(entry['rules'])}: {entry['message']}" if entry["rules"] else entry["message"], *entry["notes"]]
    call = f"{entry['object']} {shorten(compact(entry['parameters']), 200)}"
    caller = " for ".join(filter(None, [entry["delegate"], entry["caller_id"]]))
    return time_text(entry["created_at"]), entry["status"], caller, call, "\n".join(why)
