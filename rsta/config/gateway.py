"""How people are asked, and who may call over HTTP."""

from typing import Annotated, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from rsta.config.rules import File, Names, Seconds, Section


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("write an address that starts with http:// or https:// and a host")
    return url


Address: TypeAlias = Annotated[str, AfterValidator(_web_address)]


class Approvals(Section):
    """The `approvals:` section: how long requests last, and how people hear of them."""

    expire: Seconds = Field(default=86_400, gt=0)
    """How long a request waits for a decision, and then an approval for its call."""
    rejection_lasts: Seconds = 3_600
    """How long a rejected call is refused without a new request."""
    webhook: Address | None = Field(default=None, repr=False)
    """Where new requests are announced."""
    secret: str | None = Field(default=None, min_length=1, repr=False)
    """Signs the webhook's requests."""


class Http(Section):
    """The `http:` section: the service's address, and which hosts and origins may reach it."""

    url: Address | None = None
    """Where people and clients reach this service."""
    hosts: Names | None = None
    """Further values of `Host` to accept, besides loopback and `url`."""
    origins: Names | None = None
    """Further values of `Origin` to accept."""
    stateless: bool | None = None
    """Gives MCP clients of the handshake versions no session, and so no forms and no notice of changed tools. Default:
    on with PostgreSQL or several workers."""
    a2a: bool = False
    """Also answers as an A2A agent. It needs the extra `a2a`."""
    grace: Seconds = 30
    """How long a shutdown waits for the requests under way."""


class Auth(Section):
    """The `auth:` section: whose JWTs are accepted, and what their claims mean."""

    issuer: str = Field(min_length=1)
    """What a token's `iss` must be."""
    audience: str = Field(min_length=1)
    """What its `aud` must be."""
    jwks_url: Address | None = None
    """Where the issuer's keys are."""
    public_key: File | None = None
    """A key in PEM form, in place of `jwks_url`."""
    roles_claim: str = "roles"
    """The claim that holds the roles, or a path such as `realm_access.roles`."""
    principal_claim: str = "principal"
    """The claim that holds the principal's fields."""
    scopes: list[Annotated[str, Field(pattern=r"^[!#-\[\]-~]+$")]] | None = None
    """What an agent's client should ask the issuer for. Default: `rsta:agent` if `roles_claim` is `scope` or `scp`,
    else nothing."""

    def scopes_for(self, role: str) -> list[str]:
        """Empty where roles do not come from scopes, since an issuer refuses a login that asks for an unknown one."""
        if role == "agent" and self.scopes is not None:
            return self.scopes
        return [f"rsta:{role}"] if self.roles_claim in ("scope", "scp") else []

    @model_validator(mode="after")
    def _has_keys(self) -> Self:
        if (self.jwks_url is None) == (self.public_key is None):
            raise ValueError("give exactly one of `jwks_url` and `public_key` (a PEM file)")
        return self
