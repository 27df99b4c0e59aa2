"""Prints tables and JSON. Text from agents and tools is never taken for markup or terminal codes."""

import json
import re
import sys
import time
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rsta.core.values import Json, JsonObject, compact, shorten

# Terminal codes, and the marks that reverse the direction of what follows.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?\d[\d.e+-]*|")
_NEVER_WRAPPED = 12
_MODE_STYLES = {"act": "green", "finish": "green", "abstain": "red"}


def console() -> Console:
    """The console that commands print to, 120 columns wide unless it is a terminal."""
    return Console(highlight=False, width=None if sys.stdout.isatty() else 120)


def plain(text: str, style: str = "") -> Text:
    """Text that is safe to print: no markup, no control characters, nothing that cannot be encoded."""
    encoding = sys.stdout.encoding or "utf-8"
    return Text(_CONTROL.sub("\ufffd", text.expandtabs(4)).encode(encoding, "replace").decode(encoding), style)


def say(text: str = "", style: str = "") -> None:
    """The terminal does the wrapping, so that an id or a path can be copied whole."""
    console().print(plain(text, style), soft_wrap=True)


def print_json(value: Json) -> None:
    print(json.dumps(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], whole: Sequence[str] = ()) -> None:
    """Numbers go to the right, and only the wide columns give way in a narrow terminal, unless kept `whole`."""
    cells = [[cell if isinstance(cell, Text) else plain(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), pad_edge=False, show_edge=False)
    for at, header in enumerate(headers):
        column = [row[at].plain for row in cells]
        table.add_column(
            header,
            overflow="fold",
            justify="right" if any(column) and all(map(_NUMBER.fullmatch, column)) else "left",
            no_wrap=header in whole or all(len(text) <= _NEVER_WRAPPED for text in column),
        )
    for row in cells:
        table.add_row(*row)
    output = console()
    with output.capture() as drawn:
        output.print(table)
    print("\n".join(line.rstrip(" ") for line in drawn.get().splitlines()))


def time_text(seconds: float) -> str:
    """A moment in local time."""
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(seconds))


def mode_text(step: JsonObject) -> Text:
    """A step's mode, in its colour."""
    return plain(step["mode"], "red" if _is_held(step) else _MODE_STYLES.get(step["mode"], "yellow"))


def _is_held(step: JsonObject) -> bool:
    return step["mode"] == "act" and bool(step.get("requires"))


def call_text(step: JsonObject) -> str:
    """An intervention as `tool(a=1, b=?)`."""
    if step["object"] is None:
        return ""
    filled = (
        f"{name}={shorten(v if isinstance(v, str) else compact(v), 60)}" for name, v in step["parameters"].items()
    )
    arguments = ", ".join([*filled, *(f"{name}=?" for name in step.get("missing", ()))])
    if step.get("tool"):
        return f"{step['object']} by {step['tool']}({arguments})"
    return f"{step['object']}({arguments})" if step["kind"] == "tool" or arguments else step["object"]


def why_text(step: JsonObject) -> str:
    """A step's rules, reasons and words for the principal, one to a line."""
    held = [f"Held by {', '.join(step['requires'])}"] if _is_held(step) else []
    to_the_principal = (f'"{step[name]}"' for name in ("question", "explanation") if step.get(name))
    if (who := step.get("delegate")) and step["mode"] != "escalate":
        partners = f", with {' and '.join(who['partners'])} ({who['protocol']})" if who.get("partners") else ""
        held.append(f"For {who['id']}{partners}")
    return "\n".join([*held, *step["reasons"], *to_the_principal])


def print_slate(slate: JsonObject) -> None:
    steps = enumerate(slate["interventions"], 1)
    print_table(("#", "mode", "step", "why"), ((n, mode_text(s), call_text(s), why_text(s)) for n, s in steps))
    say()
    for conflict in slate.get("conflicts", ()):
        say(f"The service had {conflict['object']} in place {conflict['service_place']}: {conflict['reason']}", "dim")
    for warning in slate["warnings"]:
        say(f"Warning: {warning}", "yellow")
