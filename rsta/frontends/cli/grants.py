"""rsta grants"""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject, visible_json
from rsta.frontends.cli.approvals import ByOption, ReasonOption, opened_queue, operator, say_decided
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import print_json, print_table, say, time_text

if TYPE_CHECKING:
    from rsta.core.grants import Grant

grants = typer.Typer(no_args_is_help=True, help="Allow calls like an approved one for a while.")


@grants.command()
def add(
    id: Annotated[str, typer.Argument(metavar="REQUEST", help="From `rsta approvals list`.")],
    lasts: Annotated[str | None, typer.Option("--for", help="How long, such as 2h. At most 30 days.")] = None,
    until: Annotated[str | None, typer.Option(help="In place of --for: a time like 2030-01-31T15:00+01:00.")] = None,
    scope: Annotated[
        Literal["trajectory", "principal"], typer.Option(help="In the request's trajectory, or any for its principal.")
    ] = "trajectory",
    up_to: Annotated[
        str | None,
        typer.Option(metavar="ARGUMENT=SUM", help="The most that the further calls may come to, as in amount=2000."),
    ] = None,
    most_calls: Annotated[int | None, typer.Option(min=1, help="How many further calls.")] = None,
    same: Annotated[list[str] | None, typer.Option(help="An argument that must keep its value. Repeatable.")] = None,
    reason: ReasonOption = None,
    by: ByOption = None,
    as_json: JsonOption = False,
) -> None:
    """Approve a request, and allow further calls of its tool by the same caller and principal."""
    from pydantic import ValidationError

    from rsta.core.requests import advice
    from rsta.gateway.grants import GrantTerms

    if lasts and lasts.strip().isdecimal():
        raise RequestError(f"--for {lasts} has no unit. Write it like 30m, 2h or 1d.")
    given: JsonObject = {"lasts": lasts, "until": until, "scope": scope, "most_calls": most_calls, "same": same or []}
    if up_to is not None:
        amount, _, given["up_to"] = up_to.rpartition("=")
        given["amount"] = amount.strip() or None
    try:
        terms = GrantTerms(**given)
    except ValidationError as error:
        message = advice(GrantTerms, error.errors())
        raise RequestError(message.replace("`lasts`", "--for").replace("`up_to`", "--up-to")) from None
    with opened_queue() as queue:
        decided = queue.decide(operator(by), id.strip(), yes=True, channel="command", reason=reason, grant=terms)
    if as_json:
        print_json(decided.model_dump(mode="json"))
    elif decided.grant:
        say_decided(decided)
        say(f"Grant {decided.grant.id}: {'; '.join(_bounds(decided.grant))}")


@grants.command("list")
def list_grants(
    everything: Annotated[bool, typer.Option("--all", help="Also those that have expired or were revoked.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many, newest first.")] = 1_000,
    as_json: JsonOption = False,
) -> None:
    """List the active grants, and how much of each is spent."""
    with opened_queue() as queue:
        found = queue.grants(operator(), active_only=not everything, limit=limit)
    if as_json:
        print_json([grant.model_dump(mode="json") for grant in found])
    elif found:
        print_table(("id", "status", "tool", "bounds", "story"), map(_row, found), whole=("id",))
    else:
        say(f"No {'' if everything else 'active '}grants.")


@grants.command()
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID", help="From `rsta grants list`.")],
    by: ByOption = None,
    as_json: JsonOption = False,
) -> None:
    """End a grant at once, on every replica."""
    with opened_queue() as queue:
        grant = queue.revoke(operator(by), id.strip())
    if as_json:
        print_json(grant.model_dump(mode="json"))
    else:
        say(f"The grant {grant.id} is {grant.status}. Calls that it let through: {grant.calls}.")


def _bounds(grant: "Grant") -> list[str]:
    bounds = [f"by {grant.caller_id}{f' for {grant.principal_id}' if grant.principal_id else ''}"]
    if grant.scope == "trajectory":
        bounds.append(f"in {grant.trajectory_id}")
    if grant.up_to is None:
        bounds.append("any amount")
    else:
        bounds += [f"{grant.amount}: {grant.spent:,f} of {grant.up_to:,.15g} spent", *grant.currencies]
    bounds.append(f"calls: {grant.calls}{f' of {grant.most_calls}' if grant.most_calls else ''}")
    bounds += [f"{path}={', '.join(map(visible_json, values))}" for path, values in grant.same.items()]
    return [*bounds, f"until {time_text(grant.until)}"]


def _row(grant: "Grant") -> tuple[str, ...]:
    why = f": {grant.reason}" if grant.reason else ""
    story = [f"Passes {', '.join(grant.rules)}", f"Given by {grant.granted_by}, {time_text(grant.created_at)}{why}"]
    if grant.revoked_at:
        story.append(f"Revoked by {grant.revoked_by}, {time_text(grant.revoked_at)}")
    return grant.id, grant.status, grant.object, "\n".join(_bounds(grant)), "\n".join(story)
