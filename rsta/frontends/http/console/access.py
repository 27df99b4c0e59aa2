"""Who is looking at a page, and whether a form really came from one."""

import hmac
import time
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import jwt
from fastapi import Depends, Form, Request

from rsta.core.authority import Caller
from rsta.core.errors import ForbiddenError
from rsta.frontends.http.tokens import Tokens, UnauthenticatedError
from rsta.store.keys import PREFIX
from rsta.store.sign_ins import SignIns

COOKIE, SIGNED_IN_SECONDS = "rsta_console", 12 * 3_600
_FORGED = "This form did not come from the console, or is from an earlier sign-in. Reload the page, and send it again."


@dataclass(frozen=True)
class Visitor:
    """Whoever is looking at a console page."""

    caller: Caller
    form_token: str

    @property
    def is_operator(self) -> bool:
        return "operator" in self.caller.roles

    def require_token(self, form_token: str) -> None:
        if not hmac.compare_digest(form_token.encode("utf-8", "replace"), self.form_token.encode()):
            raise ForbiddenError(_FORGED)


class Access:
    """Signs visitors in to the console, and checks that a form came from one of its pages."""

    def __init__(self, tokens: Tokens, sign_ins: SignIns, address: str) -> None:
        self.tokens, self.sign_ins = tokens, sign_ins
        self.address = urlsplit(address)

    def visitor(self, request: Request) -> Visitor:
        """By the cookie, or by the token that a sign-on proxy adds."""
        secret = request.cookies.get(COOKIE, "")
        caller = self.sign_ins.caller(secret, time.time()) if secret else None
        if caller is None and (secret := request.headers.get("authorization", "")).lower().startswith("bearer "):
            caller = self.tokens.bearer_of(secret)
        if caller is None:
            raise UnauthenticatedError("")
        caller.require("approver")
        return Visitor(caller, hmac.digest(secret.encode(), b"form", "sha256").hex())

    def sign_in(self, token: str) -> str:
        """Gives the cookie."""
        if not token:
            raise UnauthenticatedError("Paste a key or a token.")
        if (caller := self.tokens.bearer_of(f"Bearer {token}")) is None:
            raise UnauthenticatedError("This service has no keys yet.")
        if not caller.roles & {"approver", "operator"}:
            raise UnauthenticatedError("That is an agent's token. The console needs the role operator or approver.")
        now, key = time.time(), token if token.startswith(PREFIX) else None
        lasts = SIGNED_IN_SECONDS if key else float(jwt.decode(token, options={"verify_signature": False})["exp"]) - now
        return self.sign_ins.begin(caller, key, now, now + min(lasts, SIGNED_IN_SECONDS))

    def require_own_page(self, request: Request) -> None:
        """Stricter than the guard, which lets in every page on loopback and those of `http.origins`."""
        site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
        own = (request.headers.get("host"), self.address.netloc)
        if site not in (None, "same-origin", "none") or (not site and origin and urlsplit(origin).netloc not in own):
            raise ForbiddenError(_FORGED)


def access_of(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


def _visitor(request: Request) -> Visitor:
    request.state.visitor = visitor = access_of(request).visitor(request)
    return visitor


def _operator(visitor: Annotated[Visitor, Depends(_visitor)]) -> Visitor:
    if not visitor.is_operator:
        raise ForbiddenError("This page shows private signals, so it needs the role operator.")
    return visitor


def _own_form(
    request: Request, visitor: Annotated[Visitor, Depends(_visitor)], form_token: Annotated[str, Form()] = ""
) -> None:
    access_of(request).require_own_page(request)
    visitor.require_token(form_token)


Approver = Annotated[Visitor, Depends(_visitor)]
OPERATORS, OWN_FORM = Depends(_operator), Depends(_own_form)
