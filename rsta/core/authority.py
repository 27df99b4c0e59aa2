"""Who is calling, and whom they may act for."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, TypeAlias

from rsta.core.errors import ForbiddenError, MissingRoleError
from rsta.core.values import Json, JsonObject, same_value, shorten

Role: TypeAlias = Literal["agent", "approver", "operator"]
LOCAL = "local"
CALLER = "rsta.caller"
"""Where an ASGI scope holds the caller."""


@dataclass(frozen=True)
class Caller:
    """Whoever sent a request: their roles, and the principals whom they may act for."""

    id: str = LOCAL
    roles: frozenset[Role] = frozenset({"agent"})
    principal: JsonObject | None = None
    """What a token or the operator has fixed. None if nobody has, and requests are believed."""
    acts_for: tuple[str, ...] = ()
    """Globs of the ids that it may name, where `principal` has none."""
    delegates: tuple[str, ...] = ("*",)
    """Globs of the delegates whose requests it may decide."""

    def require(self, role: Role) -> None:
        if role not in self.roles and not (role == "approver" and "operator" in self.roles):
            raise MissingRoleError(role)

    def verified(self, named: JsonObject) -> JsonObject | None:
        """The part of a request's principal that does not rest on the agent's word."""
        if self.principal is None:
            return None
        id, fixed = named.get("id"), self.principal.get("id")
        if id is None or (fixed is not None and str(id) == str(fixed)):
            return self.principal
        if fixed is None and any(fnmatchcase(str(id), glob) for glob in self.acts_for):
            return self.principal | {"id": id}
        raise ForbiddenError(
            f"This caller may not act for {shorten(str(id), 60)}. Leave out `principal.id`, or use that one's token."
        )

    def narrowed(self, named: JsonObject) -> JsonObject:
        """The request's principal, with nothing above what is verified."""
        verified = self.verified(named)
        if verified is None:
            return named
        return {**_narrowed(verified, named), **({"id": verified["id"]} if "id" in verified else {})}


def _narrowed(fixed: Json, asked: Json) -> Json:
    if isinstance(fixed, dict) and isinstance(asked, dict):
        return asked | {key: _narrowed(value, asked.get(key)) for key, value in fixed.items()}
    if isinstance(fixed, list) and isinstance(asked, list):
        return [value for value in fixed if any(same_value(value, other) for other in asked)]
    if type(fixed) in (int, float) and type(asked) in (int, float):
        return min(fixed, asked)
    return fixed
