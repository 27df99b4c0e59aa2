"""rsta memory"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from rsta.core.values import Json, shorten
from rsta.frontends.cli.options import ConfigOption, JsonOption
from rsta.frontends.cli.output import print_json, print_table, say, time_text

if TYPE_CHECKING:
    from pathlib import Path

    from rsta.core.memories import Memory
    from rsta.principal.memory import Profile

memory = typer.Typer(no_args_is_help=True, help="Read, edit and erase what is remembered of a principal.")

_Who: TypeAlias = Annotated[str, typer.Option("--principal", metavar="ID", help="Whose memory.")]
_Id: TypeAlias = Annotated[str, typer.Argument(metavar="MEMORY", help="Its id, from rsta memory list.")]


@contextmanager
def _profile(principal: str, config: "Path | None" = None, *, creates: bool = False) -> Iterator["Profile"]:
    from rsta.config.loader import load_config
    from rsta.principal.memory import Profile
    from rsta.store.database import opened, opened_existing

    redactor = load_config(config).redactor
    with opened() if creates else opened_existing() as database:
        yield Profile(database, principal, redactor)


@memory.command("list")
def list_(principal: _Who = "me", as_json: JsonOption = False) -> None:
    """Show every entry with its source and date, oldest first."""
    with _profile(principal) as profile:
        _show(profile.entries(), as_json, f"Nothing is remembered of {principal!r}. Name another with --principal.")


@memory.command()
def add(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="likes, dislikes, avoids, diet or answer.")],
    value: str,
    tool: Annotated[str | None, typer.Option(help="For an answer.")] = None,
    parameter: Annotated[str | None, typer.Option(help="For an answer.")] = None,
    principal: _Who = "me",
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a taste, a hard limit or an answer."""
    with _profile(principal, config, creates=True) as profile:
        _show([profile.add(topic, value, tool=tool, parameter=parameter)], as_json)


@memory.command()
def edit(id: _Id, value: str, principal: _Who = "me", config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Give an entry another value."""
    with _profile(principal, config) as profile:
        old = next((one.value for one in profile.entries() if one.id == id), "")
        _show([profile.edit(id, value if isinstance(old, str) else _as_json(value))], as_json)


@memory.command()
def forget(id: _Id, principal: _Who = "me", as_json: JsonOption = False) -> None:
    """Delete one entry."""
    with _profile(principal) as profile:
        _show([profile.forget(id)], as_json)


@memory.command()
def erase(principal: _Who = "me", as_json: JsonOption = False) -> None:
    """Delete every entry. `rsta db erase` also deletes the principal's logged tasks."""
    with _profile(principal) as profile:
        count = profile.erase()
    if as_json:
        print_json({"forgotten": count})
    else:
        say(f"Erased {count} entries of {principal!r}.")


def _as_json(text: str) -> Json:
    with suppress(ValueError):
        return json.loads(text)
    return text


def _show(entries: Sequence["Memory"], as_json: bool, if_none: str = "") -> None:
    if as_json:
        print_json([one.model_dump() for one in entries])
    elif entries:
        rows = ((one.id, one.kind, one.topic, _text(one), one.source, time_text(one.time)) for one in entries)
        print_table(("id", "kind", "topic", "value", "source", "time"), rows, whole=["id"])
    else:
        say(if_none)


def _text(one: "Memory") -> str:
    if one.topic == "answer":
        return f"{one.about['tool']}({one.about['parameter']}={one.value})"
    return shorten(" > ".join(one.value) if one.topic == "routine" else str(one.value), 200)
