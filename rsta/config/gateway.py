"""How people are asked, and who may call over HTTP."""

import re
from typing import Annotated, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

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


def _for_everyone(given: object) -> object:
    return {"*": given} if isinstance(given, str | list) else given


def _user_id(given: str) -> str:
    if not re.fullmatch(r"[UW][A-Z0-9]+", given):
        raise ValueError("write a Slack member ID, such as U012AB3CD; a name can be changed by its holder")
    return given


ByDelegate: TypeAlias = Annotated[dict[str, Names], BeforeValidator(_for_everyone)]


class Slack(Section):
    """The `approvals.slack` section: the Slack app that posts requests with buttons, and who may click them."""

    token: str = Field(pattern=r"^\s*[!-~]+\s*$", repr=False)
    """The app's bot token, with the scope `chat:write`."""
    signing_secret: Annotated[str, Field(pattern=r"\S", repr=False), AfterValidator(str.strip)]
    """The app's signing secret, by which rsta knows that a click comes from Slack."""
    channels: ByDelegate = Field(min_length=1)
    """By delegate or glob, the ids of one or more channels. Without a delegate, they get every request."""
    approvers: dict[Annotated[str, AfterValidator(_user_id)], str] = Field(min_length=1)
    """By Slack member ID, the name of the key as whose holder that person decides."""
    api_url: Address = "https://slack.com/api/"
    """Where Slack's Web API is."""


class Approvals(Section):
    """The `approvals:` section: how long requests last, and how people hear of them."""

    expire: Seconds = Field(default=86_400, gt=0)
    """How long a request waits for a decision, and then an approval for its call."""
    wait: Seconds = Field(default=0, le=3_600)
    """How long a held call stays open for its decision, up to 1h. Keep it below the client's timeout."""
    rejection_lasts: Seconds = 3_600
    """How long a rejected call is refused without a new request."""
    webhook: Address | None = Field(default=None, repr=False)
    """Where new requests are announced."""
    secret: str | None = Field(default=None, min_length=1, repr=False)
    """Signs the webhook's requests."""
    notify: ByDelegate = Field(default={}, repr=False)
    """By delegate or glob, one or more Apprise URLs that get a link to each request. Without a delegate, they get all.
    It needs the extra `notify`."""
    slack: Slack | None = None
    """Posts requests to Slack, with Approve and Reject buttons. It needs the extra `notify`."""

    @property
    def announces(self) -> bool:
        return bool(self.webhook or self.notify or self.slack)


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
