"""One entry of `mcpServers`, as MCP clients write it. Values may be secret, so no error or repr quotes one."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from rsta.config.rules import File, Seconds
from rsta.config.upstreams import HTTP_KEYS, Text, Texts, Upstream

Transport: TypeAlias = Literal["stdio", "http", "sse"]

# These only steer a client's own interface. Its standing approvals mean nothing to rsta's rules.
_CLIENT_KEYS = ("alwaysAllow", "autoApprove", "description")


def _transport(given: object) -> object:
    name = re.sub("[-_]", "", str(given).lower()).replace("streamablehttp", "http")
    if name not in ("stdio", "http", "sse"):
        raise ValueError("use stdio, http, streamable-http or sse")
    return name


class Server(Upstream):
    """An MCP server: the command that starts it, or its URL."""

    command: Text | None = Field(default=None, repr=False)
    """The program to start."""
    args: list[Text] = Field(default=[], repr=False)
    """Its arguments."""
    env: Texts = Field(default={}, repr=False)
    """Its environment. Of rsta's own it gets only `HOME`, `LOGNAME`, `PATH`, `SHELL`, `TERM` and `USER`."""
    cwd: File | None = None
    """Its working folder."""
    url: Text | None = Field(default=None, repr=False)
    """The address of a server that is already running, in place of `command`."""
    type: Annotated[Transport | None, BeforeValidator(_transport)] = None
    """The transport. Default for a `url`: `http` (streamable), then `sse`."""
    transport: Annotated[Transport | None, BeforeValidator(_transport)] = None
    """Another name for `type`."""
    disabled: bool = False
    """Leaves the server out."""
    timeout: Seconds = 10
    """For starting, connecting and listing together. A `command` that outlasts it is reported as down, and restarted
    with twice the time, up to 5 minutes. If this is not set, it is left running for 60 seconds first, since `npx` may
    be downloading it."""
    protocol: Literal["auto", "legacy", "modern"] = "auto"
    """`modern` is 2026-07-28, and `legacy` the `initialize` handshake. `auto` is modern if the server has it."""
    principal_meta: bool = False
    """Names the verified principal in `_meta["rsta/principal"]`."""

    @property
    def stated_transport(self) -> Transport | None:
        return self.type or self.transport

    @model_validator(mode="before")
    @classmethod
    def _settings(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError("a server needs keys, as in {command: python, args: [shop.py]} or {url: ...}")
        return {key: value for key, value in given.items() if value is not None and key not in _CLIENT_KEYS}

    @model_validator(mode="after")
    def _one_way_to_connect(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server has exactly one of `command` and `url`")
        if self.type and self.transport and self.type != self.transport:
            raise ValueError("`type` and `transport` disagree; keep one")
        if self.stated_transport and (self.stated_transport == "stdio") != bool(self.command):
            raise ValueError(f"the transport {self.stated_transport} needs `{'url' if self.command else 'command'}`")
        if self.url and not re.match(r"https?://[^\s/]", self.url, re.IGNORECASE):
            raise ValueError("`url` must start with http:// or https:// and a host")
        if self.url and (self.args or self.env or self.cwd):
            raise ValueError("`args`, `env` and `cwd` are for a `command`; give a `url` its credentials in `headers`")
        if self.command and self.headers:
            raise ValueError("`headers` are for a `url`; give a `command` its credentials in `env`")
        if self.command and (misplaced := [key for key in HTTP_KEYS if getattr(self, key)]):
            raise ValueError(f"`{misplaced[0]}` is for a `url`; a `command` has `env` and `principal_meta`")
        if self.stated_transport == "sse" and self.protocol == "modern":
            raise ValueError("the transport sse has only the legacy protocol; remove `protocol`")
        if not self.timeout:
            raise ValueError("`timeout` must be more than 0")
        return self

    @model_validator(mode="after")
    def _sendable(self) -> Self:
        if any(not name or "=" in name or "\0" in name for name in self.env):
            raise ValueError("a name in `env` is empty or holds `=`; write {NAME: value}")
        return self
