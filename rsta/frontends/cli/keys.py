"""rsta keys"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from rsta.core.authority import Role
from rsta.core.errors import RequestError, did_you_mean
from rsta.core.values import JsonObject, compact, flaw
from rsta.frontends.cli.options import JsonOption, seconds_of
from rsta.frontends.cli.output import print_json, print_table, say, time_text

if TYPE_CHECKING:
    from rsta.store.keys import Keys

keys = typer.Typer(no_args_is_help=True, help="Make and revoke the keys that HTTP callers send.")


@contextmanager
def _keys() -> Iterator["Keys"]:
    from rsta.store.database import opened
    from rsta.store.keys import Keys

    with opened() as database:
        yield Keys(database)


@keys.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who holds it. Keys of one name are one caller.")],
    role: Annotated[list[str] | None, typer.Option(help="agent (default), approver or operator. Repeatable.")] = None,
    principal: Annotated[str | None, typer.Option(metavar="ID", help="The one principal that it acts for.")] = None,
    acts_for: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Principals that its requests may name. Repeatable.")
    ] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Fix a field of the principal, as in limits.refund=200."),
    ] = None,
    delegate: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="For an approver: whose requests it decides. Default: all.")
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="DURATION", help="As in 90d. Default: never.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a key, and print it this once. From the first key on, every HTTP caller needs a token."""
    roles = [one.lower() for one in role or ["agent"]]
    if unknown := next((one for one in roles if one not in get_args(Role)), None):
        raise RequestError(
            f"{unknown!r} is no role.{did_you_mean(unknown, get_args(Role))} Use agent, approver or operator."
        )
    if delegate and "approver" not in roles:
        raise RequestError("--delegate is for an approver. Add --role approver.")
    if principal and acts_for:
        raise RequestError("A key has one --principal, or may name those of --acts-for. Give only one of the two.")
    if not (name.strip() and name.isprintable() and len(name) <= 100):
        raise RequestError("A key's name is one line of 1 to 100 characters.")
    fixed = _principal(fields or []) | ({"id": principal} if principal else {})
    authority = {"roles": roles, "principal": fixed, "acts_for": acts_for or [], "delegates": delegate or ["*"]}
    now = time.time()
    expires_at = now + seconds_of(expires, "--expires") if expires else None
    with _keys() as store:
        made = store.create(name, authority, now, expires_at)
    if as_json:
        print_json(made)
        return
    print(made["key"])
    typer.echo("Only its hash is stored, so copy it now. Send it as `Authorization: Bearer KEY`.", err=True)


def _principal(fields: list[str]) -> JsonObject:
    principal: JsonObject = {}
    for field in fields:
        path, equals, text = field.partition("=")
        *outer, last = names = path.strip().split(".")
        place = principal
        for name in outer:
            place = place.setdefault(name, {}) if isinstance(place, dict) else place
        try:
            value = text if names == ["id"] else json.loads(text)
        except (ValueError, RecursionError):
            value = text
        if not (equals and all(names) and isinstance(place, dict)) or flaw(value):
            raise RequestError(f"--set {field!r} cannot be read. Write FIELD=VALUE, as in limits.refund=200.")
        if last == "budget" and type(value) not in (int, float):
            raise RequestError(f"A budget is a plain number such as 1200.50, not {text!r}.")
        place[last] = value
    return principal


@keys.command("list")
def list_keys(as_json: JsonOption = False) -> None:
    """List the keys, without their secrets."""
    with _keys() as store:
        _show(store.listed(time.time()), as_json)


@keys.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="ID|NAME", help="One key's id, or a name for all of its keys.")],
    as_json: JsonOption = False,
) -> None:
    """Stop a key from working, at once."""
    with _keys() as store:
        _show(store.revoke(key, time.time()), as_json)


def _show(entries: list[JsonObject], as_json: bool) -> None:
    if as_json:
        print_json(entries)
    elif entries:
        print_table(("id", "name", "status", "roles", "authority", "expires"), map(_row, entries))
    else:
        say("No keys. `rsta keys create NAME` makes one.")


def _row(entry: JsonObject) -> tuple[str, ...]:
    authority = [compact(entry["principal"])] if entry["principal"] else []
    authority += [f"acts for {', '.join(entry['acts_for'])}"] if entry["acts_for"] else []
    authority += [f"decides for {', '.join(entry['delegates'])}"] if "approver" in entry["roles"] else []
    expires = time_text(entry["expires_at"]) if entry["expires_at"] else "never"
    return entry["id"], entry["name"], entry["status"], ", ".join(entry["roles"]), "\n".join(authority), expires
