"""A grant: an approver's yes to further calls like one request, within bounds."""

import re
from collections.abc import Iterator
from decimal import ROUND_CEILING, Context, Decimal
from functools import reduce
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from rsta.core.approvals import Channel
from rsta.core.spelling import folded_name
from rsta.core.values import Json, JsonObject, canonical, same_value

GrantScope: TypeAlias = Literal["trajectory", "principal"]

_PLAIN_NUMBER = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?")
# Rounds up, so that many tiny amounts cannot vanish in the sum.
_add = Context(prec=34, rounding=ROUND_CEILING).add


class Grant(BaseModel):
    """Lets one caller's calls of one tool pass some rules that require approval, for a while.

    Times are seconds since the epoch.
    """

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: str
    status: Literal["active", "expired", "revoked"]
    approval_id: str
    """The request from which it was made. The tool, rules, delegate, caller and principal are that request's."""
    object: str
    rules: list[str]
    delegate: str
    caller_id: str
    principal_id: str | None
    trajectory_id: str
    scope: GrantScope
    """With `principal` it also holds in the caller's other trajectories for this principal."""
    amount: str | None = None
    """The argument that `up_to` limits, such as `amount` or `lines.price`."""
    up_to: float | None = None
    """The most that all its calls together may come to."""
    currencies: list[str] = []
    """With `up_to`: the request's arguments that name a currency. A call must have the same."""
    most_calls: int | None = None
    same: dict[str, list[Any]] = {}
    """Arguments that must have these values. Each has a list, since a path may lead through one."""
    created_at: float
    until: float
    granted_by: str
    channel: Channel
    reason: str | None = None
    calls: int = 0
    """How many it has let through."""
    spent: Decimal = Decimal(0)
    """What their amounts come to."""
    revoked_at: float | None = None
    revoked_by: str | None = None

    def covers(self, object: str, parameters: JsonObject) -> bool:
        """Whether this call is within what is left. Whose call it is, and when, is for the store to check."""
        if object != self.object or (self.most_calls is not None and self.calls >= self.most_calls):
            return False
        if not all(same_value(values_at(parameters, path), values) for path, values in self.same.items()):
            return False
        if self.up_to is None:
            return True
        spent = self.spent_after(parameters)
        return spent is not None and spent <= Decimal(str(self.up_to)) and currencies(parameters) == self.currencies

    def spent_after(self, parameters: JsonObject) -> Decimal | None:
        """With this call added. None if its amount cannot be read."""
        amount = Decimal(0) if self.amount is None else amount_at(parameters, self.amount)
        return None if amount is None else _add(self.spent, amount)


def values_at(parameters: JsonObject, path: str) -> list[Json] | None:
    """The value at a dotted path, once for each element of a list on the way. None if one is absent or ambiguous."""
    found: list[Json] = [parameters]
    for name in path.split("."):
        holders = [one for value in found for one in (value if isinstance(value, list) else [value])]
        for holder in holders:
            # An upstream might read `Amount` in place of `amount`.
            if not isinstance(holder, dict) or [key for key in holder if _reads_as(key, name)] != [name]:
                return None
        found = [holder[name] for holder in holders]
    return found or None


def _reads_as(key: str, name: str) -> bool:
    return folded_name(key[:200]) == folded_name(name[:200])


def amount_at(parameters: JsonObject, path: str) -> Decimal | None:
    """The sum of the numbers at a path. None unless each is plain and not negative, which would buy room."""
    values = [one for value in values_at(parameters, path) or () for one in (value if type(value) is list else [value])]
    if not values or not all(map(_is_amount, values)):
        return None
    return reduce(_add, (Decimal(value if type(value) is int else str(value)) for value in values))


def _is_amount(value: Json) -> bool:
    if isinstance(value, str):
        return bool(_PLAIN_NUMBER.fullmatch(value))
    return type(value) in (int, float) and 0 <= value < float("inf")


def amount_paths(parameters: JsonObject) -> list[str]:
    """The arguments of a call that a grant could limit."""
    paths = dict.fromkeys(path for path, _ in _leaves(parameters, ""))
    return [path for path in paths if amount_at(parameters, path) is not None]


def currencies(parameters: JsonObject) -> list[str]:
    """Each argument with `currency` in its name, with its value: a limit in yen must not pass as many euros."""
    named = (leaf for leaf in _leaves(parameters, "") if "currenc" in leaf[0].casefold())
    return sorted({f"{path}={canonical(value)}" for path, value in named})


def _leaves(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value
