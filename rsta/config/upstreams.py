"""What MCP servers and OpenAPI sources have in common. Values may be secret, so no error or repr quotes one."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rsta.config.rules import Names, Seconds, Section, glob_pattern

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
HTTP_KEYS = ("headers", "oauth", "principal_header")


def _text(given: object) -> str:
    """YAML reads `8080` and `true` as other types, but a process takes only text."""
    if not isinstance(given, str | int | float) or "\0" in str(given):
        raise ValueError("this must be one piece of text; put it in quotes")
    return str(given).lower() if isinstance(given, bool) else str(given)


def _mapping(given: object) -> object:
    if not isinstance(given, dict):
        raise ValueError("write names with their values, as in {NAME: value}")
    return given


def _address(given: str) -> str:
    if not re.match(r"https?://[^\s/]", given, re.IGNORECASE):
        raise ValueError("it must start with http:// or https:// and a host")
    return given


def _scope(given: object) -> str:
    return " ".join(map(_text, given)) if isinstance(given, list) else _text(given)


Text: TypeAlias = Annotated[str, BeforeValidator(_text)]
Texts: TypeAlias = Annotated[dict[str, Text], BeforeValidator(_mapping)]
Address: TypeAlias = Annotated[Text, AfterValidator(_address)]


class OAuth(Section):
    """The settings of an upstream's OAuth client credentials grant."""

    token_url: Address = Field(repr=False)
    """Where tokens come from. One is renewed a minute before it expires, and once after a 401."""
    client_id: Text = Field(repr=False)
    """rsta's id at the issuer."""
    client_secret: Text = Field(repr=False)
    """Its secret."""
    scope: Annotated[str, BeforeValidator(_scope)] | None = None
    """The scopes to ask for, as words or a list."""
    audience: Text | None = None
    """The audience to ask for, if the issuer needs one."""
    resource: Text | None = None
    """The resource to ask for, if the issuer needs one."""
    auth_method: Literal["basic", "post"] | None = None
    """Where the secret goes. Unless this says so, both are tried."""

    @model_validator(mode="before")
    @classmethod
    def _keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError("it needs keys, as in {token_url: ..., client_id: ..., client_secret: ...}")
        return given


class Upstream(Section):
    """The settings that every upstream has: which tools are offered, timeouts and credentials."""

    include: Names | None = None
    """Globs of the tools to offer, with or without the server's name. Default: all."""
    exclude: Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = []
    """Globs of the tools that are neither listed nor run."""
    expose: Literal["slate", "passthrough"] = "slate"
    """`passthrough` also lists these tools to clients, under their own names and schemas."""
    call_timeout: Seconds = 60
    """How long one call may take."""
    headers: Texts = Field(default={}, repr=False)
    """Sent with every HTTP request. No argument overrides them."""
    oauth: OAuth | None = Field(default=None, repr=False)
    """Client credentials, from which rsta gets a token for its HTTP requests."""
    principal_header: Text | None = None
    """The HTTP header that names the verified principal. The id is percent-encoded, except for letters, digits and
    `-._~@:/+=|`."""

    def offers(self, name: str, prefix: str | None) -> bool:
        """`name` is the upstream's own. A glob may also be written with the prefix, as rules are."""

        def among(globs: list[str]) -> bool:
            bare = [glob.removeprefix(f"{prefix}.") for glob in globs] if prefix else []
            return bool(globs and glob_pattern([*globs, *bare]).match(name))

        return (not self.include or among(self.include)) and not among(self.exclude)

    @model_validator(mode="after")
    def _callable(self) -> Self:
        if not self.call_timeout:
            raise ValueError("`call_timeout` must be more than 0")
        if not all(map(HEADER_NAME.fullmatch, self.headers)):
            raise ValueError("a name in `headers` holds a space, colon or the like; write {Name: value}")
        for name, value in self.headers.items():
            if not (value.isascii() and value.strip().isprintable()):
                raise ValueError(f"the header {name} must be one line of ASCII text")
        taken = {name.lower() for name in self.headers}
        if self.oauth and "authorization" in taken:
            raise ValueError("`oauth` sets the Authorization header; remove that from `headers`")
        if self.principal_header is not None:
            if not HEADER_NAME.fullmatch(self.principal_header):
                raise ValueError("`principal_header` is the name of a header, such as X-User-Id")
            if self.principal_header.lower() in {*taken, "authorization", "host", "content-type", "content-length"}:
                raise ValueError("`principal_header` names a header that is already in use; choose another")
        return self
