"""Keeps what someone had entered in a form that was not taken, until they are back on its page."""

import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlencode

from fastapi import Request, Response
from starlette.datastructures import QueryParams

_COOKIE, _SECONDS = "rsta_draft", 600
_LONGEST_COOKIE, _LONGEST_TEXT = 3_800, 2**20
_OWN_PAGE = re.compile(r"(?:/|(?:/[\w-]+)+)(?:\?[\w%&=+.~*:,-]*)?", re.ASCII)
_ANSWERS = {"approve": "approval", "reject": "rejection", "allow": "approval and grant", "revoke": "revocation"}


def own_page(address: str) -> str:
    """The address if it is one within the console, else that of the front page."""
    return address if _OWN_PAGE.fullmatch(address) else "/"


@dataclass(frozen=True)
class Draft:
    """The fields of a form. Its field `back` names the page that it stood on."""

    fields: QueryParams = field(default_factory=QueryParams)

    def __bool__(self) -> bool:
        return bool(self.fields)

    @classmethod
    async def sent_with(cls, request: Request) -> Self:
        """The form that a request brought."""
        sent = (await request.form()).multi_items()
        return cls(QueryParams([(name, v) for name, v in sent if isinstance(v, str) and name != "form_token"]))

    @classmethod
    def kept_for(cls, request: Request) -> Self:
        """The draft that waits for this page; an empty one if there is none."""
        try:
            packed = urlsafe_b64decode(request.cookies.get(_COOKIE, "") + "==")
            return cls.unpacked(zlib.decompressobj().decompress(packed, _LONGEST_TEXT).decode()).only_on(request)
        except (ValueError, zlib.error):
            return cls()

    @classmethod
    def unpacked(cls, text: str) -> Self:
        return cls(QueryParams(text))

    @property
    def text(self) -> str:
        return urlencode(self.fields.multi_items(), errors="replace")

    @property
    def back(self) -> str:
        return own_page(self.fields.get("back", ""))

    @property
    def what(self) -> str:
        """What the form would have done, as a noun."""
        return _ANSWERS.get(self.fields.get("answer", ""), "change")

    def only_on(self, request: Request) -> Self:
        is_its_page = request.url.path == request.scope["root_path"] + self.back.partition("?")[0]
        return self if is_its_page and request.method == "GET" else type(self)()

    def keep(self, response: Response, root: str) -> None:
        """In a cookie, so that it stands in no address and no proxy's log. Of one that is too long, the gist."""
        gist = {"back": self.back.partition("?")[0], "answer": self.fields.get("answer", "")[:20], "too_long": "1"}
        for draft in (self, replace(self, fields=QueryParams(gist))):
            if len(packed := urlsafe_b64encode(zlib.compress(draft.text.encode())).rstrip(b"=")) <= _LONGEST_COOKIE:
                response.set_cookie(_COOKIE, packed.decode(), _SECONDS, path=root, httponly=True, samesite="strict")
                return

    @staticmethod
    def forget(response: Response, root: str) -> None:
        response.delete_cookie(_COOKIE, root)
