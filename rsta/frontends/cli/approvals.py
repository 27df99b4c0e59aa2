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
    from rsta.core.approvals import ApprovalDecision, ApprovalRecord
    from rsta.gateway.approvals import ApprovalQueue, Decided, DecisionResult

approvals = typer.Typer(no_args_is_help=True, help="See and decide the calls that wait for a person.")

_Ids: TypeAlias = Annotated[list[str], typer.Argument(metavar="ID", help="One or more, from `rsta approvals list`.")]
ReasonOption: TypeAlias = Annotated[str | None, typer.Option("--reason", help="Why. The agent sees it.")]
ByOption: TypeAlias = Annotated[str | None, typer.Option("--by", help="Who decides. Default: your login name.")]


@contextmanager
def opened_queue() -> Iterator["ApprovalQueue"]:
    """On the log that the environment names."""
    from rsta.gateway.approvals import ApprovalQueue
    from rsta.store.database import opened

    with opened() as database:
        yield ApprovalQueue(database)


def operator(name: str | None = None) -> Caller:
    """Whoever can open the log can decide."""
    try:
        name = name or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = f"user {os.getuid()}"
    return Caller(name, frozenset({"operator"}))


@approvals.command("list")
def list_requests(
    everything: Annotated[bool, typer.Option("--all", help="Also those decided, used or expired.")] = False,
    search: Annotated[str, typer.Option(help="Words that the request must hold, such as a tool and a payee.")] = "",
    rule: Annotated[str | None, typer.Option(help="Only those that this rule asked for.")] = None,
    grant: Annotated[str | None, typer.Option(help="The calls that this grant let through.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many, newest first.")] = 1_000,
    after: Annotated[str, typer.Option(metavar="ID", help="Go on after this request.")] = "",
    as_json: JsonOption = False,
) -> None:
    """List the pending requests, each with its exact call."""
    from rsta.store.inbox import RequestFilter

    wanted = RequestFilter(None if everything or grant else "pending", search, rule, grant)
    with opened_queue() as queue:
        page = queue.page(operator(), wanted, limit=limit, after=after)
    if as_json:
        print_json([request.model_dump() for request in page.requests])
    elif page.requests:
        print_table(("id", "status", "for", "call", "why"), map(_row, page.requests), whole=("id",))
        if page.next:
            say(f"{len(page.requests):,} of {page.total:,}. For more, add --after {page.next}", "dim")
    else:
        from rsta.store.places import log_place, name_of

        which = "such " if search or rule or grant or after else "" if everything else "pending "
        say(f"No {which}requests in {name_of(log_place())}.")


def _row(request: "ApprovalRecord") -> tuple[str, ...]:
    asker = f"Asked by {request.caller_id}{f' for {request.principal_id}' if request.principal_id else ''}"
    lines = [*request.reasons, *(f"Earlier: {_decision_text(one)}" for one in request.earlier)]
    lines += [f"{asker}, {time_text(request.created_at)}", *map(_decision_text, request.decisions)]
    call = f"{request.object} {visible_json(request.parameters)}"
    status = f"{request.status}: {request.call_status}" if request.call_status else request.status
    return request.id, status, request.delegate, call, "\n".join(lines)


def _decision_text(decision: "ApprovalDecision") -> str:
    who = f"{'Approved' if decision.yes else 'Rejected'} by {decision.decided_by} ({decision.channel})"
    late = "" if decision.counted else ", without effect"
    return f"{who}, {time_text(decision.decided_at)}{late}{f': {decision.reason}' if decision.reason else ''}"


@approvals.command()
def approve(id: _Ids, reason: ReasonOption = None, by: ByOption = None, as_json: JsonOption = False) -> None:
    """Let each of these very calls run, once."""
    _decide(id, True, reason, by, as_json)


@approvals.command()
def reject(id: _Ids, reason: ReasonOption = None, by: ByOption = None, as_json: JsonOption = False) -> None:
    """Refuse requests, or withdraw approvals that no call has used."""
    _decide(id, False, reason, by, as_json)


def _decide(ids: list[str], yes: bool, reason: str | None, by: str | None, as_json: bool) -> None:
    ids = [id.strip() for id in ids]
    with opened_queue() as queue:
        if len(ids) > 1:
            results = queue.decide_several(operator(by), ids, yes=yes, channel="command", reason=reason)
            _print_results(results, as_json)
            return
        decided = queue.decide(operator(by), ids[0], yes=yes, channel="command", reason=reason)
    if as_json:
        print_json(decided.model_dump(mode="json"))
    else:
        say_decided(decided)


def _print_results(results: list["DecisionResult"], as_json: bool) -> None:
    """Exits with status 2 if a decision did not take effect."""
    if as_json:
        print_json([result.model_dump(mode="json") for result in results])
    for result in [] if as_json else results:
        if result.request:
            say_decided(result.request, briefly=True)
        else:
            say(result.error or "", "red")
    if any(result.error for result in results):
        raise typer.Exit(2)


def say_decided(decided: "Decided", *, briefly: bool = False) -> None:
    """Prints a decision, and what had happened before it."""
    say(f"{decided.status.capitalize()}: {decided.object} {visible_json(decided.parameters)}")
    if decided.notice:
        say(decided.notice, "yellow")
    if decided.status == "approved" and not briefly:
        expiry = time_text(decided.expires_at)
        say(f"It runs now if the call is waiting, or else when the agent sends it again, before {expiry}.", "dim")
