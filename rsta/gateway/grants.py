"""Makes a grant from a request and an approver's terms."""

from pydantic import BaseModel, ConfigDict, Field

from rsta.config.rules import Moment, Seconds
from rsta.core.approvals import Approval, Channel
from rsta.core.errors import RequestError
from rsta.core.grants import Grant, GrantScope, amount_at, amount_paths, currencies, values_at
from rsta.core.values import shorten

LONGEST_DAYS = 30


class GrantTerms(BaseModel):
    """How far an approval also holds for further calls of the same tool, by the same caller and principal."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    scope: GrantScope = "trajectory"
    """Only in the request's trajectory, or in any for its principal."""
    lasts: Seconds | None = None
    """For how long, in seconds or like `2h`. At most 30 days."""
    until: Moment | None = None
    """In place of `lasts`: a time like `2030-01-31T15:00:00+01:00`."""
    amount: str | None = None
    """The argument that `up_to` limits, such as `amount` or `lines.price`."""
    up_to: float | None = Field(default=None, gt=0)
    """The most that the further calls together may come to."""
    most_calls: int | None = Field(default=None, ge=1)
    """How many further calls."""
    same: list[str] = Field(default=[], max_length=50)
    """Arguments that must keep the request's value, such as `payee`."""


def grant_from(
    request: Approval, terms: GrantTerms, now: float, *, by: str, channel: Channel, reason: str | None
) -> Grant:
    """Raises RequestError if the terms do not fit the request. A request gives one grant, so a retry adds none."""
    if request.kind != "approval":
        raise RequestError("A confirmation is the principal's yes to one call, so it cannot become a grant.")
    if (terms.lasts is None) == (terms.until is None):
        raise RequestError("A grant needs one end. Say how long it lasts, such as 2h, or until when.")
    until = now + (terms.lasts or 0) if terms.until is None else terms.until
    if not now < until <= now + LONGEST_DAYS * 86_400:
        raise RequestError(f"A grant must end in the future, and within {LONGEST_DAYS} days. Choose another end.")
    _check_amount(request, terms)
    same = {path: values_at(request.parameters, path) or [] for path in terms.same}
    if absent := [path for path, values in same.items() if not values]:
        known = shorten(", ".join(request.parameters), 200) or "none"
        raise RequestError(f"The call has no argument `{shorten(absent[0], 60)}` to keep the same. It has: {known}.")
    return Grant(
        **request.model_dump(include={"object", "rules", "delegate", "caller_id", "principal_id", "trajectory_id"}),
        **terms.model_dump(include={"scope", "amount", "up_to", "most_calls"}),
        id=grant_id_for(request),
        status="active",
        approval_id=request.id,
        currencies=currencies(request.parameters) if terms.amount else [],
        same=same,
        created_at=now,
        until=until,
        granted_by=by,
        channel=channel,
        reason=reason or None,
    )


def grant_id_for(request: Approval) -> str:
    """The id of the grant that is made from a request, if one is."""
    return f"g_{request.id.removeprefix('a_')}"


def _check_amount(request: Approval, terms: GrantTerms) -> None:
    """The approver names the argument, since a limit on a wrong guess would limit nothing."""
    if terms.amount is None and terms.up_to is None:
        return
    if terms.up_to is None or terms.amount is None or amount_at(request.parameters, terms.amount) is None:
        known = shorten(", ".join(amount_paths(request.parameters)), 200)
        choices = f"This call has: {known}." if known else "This call has none; limit the number of calls instead."
        raise RequestError(f"A limit needs both a sum and the argument that holds a call's amount. {choices}")
