"""rsta approvals"""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from rsta.core.authority import Caller
from rsta.core.values import visible_json
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import print_json, print_table, say, time_text

if TYPE_CHECKING:
    from rsta.core.approvals import Approval
    from rsta.gateway.approvals import ApprovalQueue

approvals = typer.Typer(no_args_is_help=True, help="See and decide the calls that wait for a person.")

_Id: TypeAlias = Annotated[str, typer.Argument(metavar="ID", help="From `rsta approvals list`.")]
_Reason: TypeAlias = Annotated[str | None, typer.Option("--reason", help="Why. The agent sees it.")]
_By: TypeAlias = Annotated[str | None, typer.Option("--by", help="Who decides. Default: your login name.")]


@contextmanager
def _approval_queue() -> Iterator["ApprovalQueue"]:
    from rsta.gateway.approvals import ApprovalQueue
    from rsta.store.database import opened

    with opened() as database:
        yield ApprovalQueue(database)


def _operator(name: str | None = None) -> Caller:
    """Whoever can open the log can decide."""
    try:
        name = name or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = f"user {os.getuid()}"
    return Caller(name, frozenset({"operator"}))


@approvals.command("list")
def list_requests(
    everything: Annotated[bool, typer.Option("--all", help="Also those decided, used or expired.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many, newest first.")] = 1_000,
    as_json: JsonOption = False,
) -> None:
    """List the pending requests, each with its exact call."""
    with _approval_queue() as approval_queue:
        requests = approval_queue.listed(_operator(), pending_only=not everything, limit=limit)
    if as_json:
        print_json([request.model_dump() for request in requests])
    elif requests:
        print_table(("id", "status", "for", "call", "why"), map(_row, requests), whole=("id",))
    else:
        from rsta.store.places import log_place, name_of

        say(f"No {'' if everything else 'pending '}requests in {name_of(log_place())}.")


def _row(request: "Approval") -> tuple[str, ...]:
    asker = f"Asked by {request.caller_id}{f' for {request.principal_id}' if request.principal_id else ''}"
    lines = [*request.reasons, f"{asker}, {time_text(request.created_at)}"]
    if request.decided_at:
        why = f": {request.reason}" if request.reason else ""
        lines.append(f"Decided by {request.decided_by} ({request.channel}), {time_text(request.decided_at)}{why}")
    call = f"{request.object} {visible_json(request.parameters)}"
    return request.id, request.status, request.delegate, call, "\n".join(lines)


@approvals.command()
def approve(id: _Id, reason: _Reason = None, by: _By = None, as_json: JsonOption = False) -> None:
    """Let this very call run, once."""
    _decide(id, True, reason, by, as_json)


@approvals.command()
def reject(id: _Id, reason: _Reason = None, by: _By = None, as_json: JsonOption = False) -> None:
    """Refuse a request, or withdraw an approval that no call has used."""
    _decide(id, False, reason, by, as_json)


def _decide(id: str, yes: bool, reason: str | None, by: str | None, as_json: bool) -> None:
    with _approval_queue() as approval_queue:
        request = approval_queue.decide(_operator(by), id.strip(), yes=yes, channel="command", reason=reason)
    if as_json:
        print_json(request.model_dump())
        return
    say(f"{request.status.capitalize()}: {request.object} {visible_json(request.parameters)}")
    if yes:
        say(f"It runs when the agent sends it again, before {time_text(request.expires_at)}.", "dim")
