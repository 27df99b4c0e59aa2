"""Prints tables and JSON. Text from agents and tools is never taken for markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rsta.core.values import Json, JsonObject, compact, shorten

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else 120)


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", text), style)


def say(text: str = "", style: str = "") -> None:
    console().print(plain(text, style))


def print_json(value: Json) -> None:
    print(json.dumps(value, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    console().print(table)


def call_text(step: JsonObject) -> str:
    """An intervention as `tool(a=1, b=?)`."""
    if step["object"] is None:
        return ""
    filled = (
        f"{name}={shorten(v if isinstance(v, str) else compact(v), 60)}" for name, v in step["parameters"].items()
    )
    arguments = ", ".join([*filled, *(f"{name}=?" for name in step.get("missing", ()))])
    return f"{step['object']}({arguments})" if step["kind"] == "tool" or arguments else step["object"]


def why_text(step: JsonObject) -> str:
    held = [f"Held by {', '.join(step['requires'])}"] if step["mode"] == "act" and step.get("requires") else []
    return "\n".join([*held, *step["reasons"], *([f'"{step["question"]}"'] if step.get("question") else [])])


def print_slate(slate: JsonObject) -> None:
    steps = enumerate(slate["interventions"], 1)
    print_table(("#", "mode", "step", "why"), ((n, step["mode"], call_text(step), why_text(step)) for n, step in steps))
    for warning in slate["warnings"]:
        say(f"Warning: {warning}", "yellow")
