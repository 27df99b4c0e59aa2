"""Renders the templates. Every value is escaped, and the browser is told to run no script in any case."""

import json
import re
import time
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup, escape

from rsta.core.values import Json, shorten, visible, visible_json
from rsta.frontends.http.console.drafts import Draft

if TYPE_CHECKING:
    from jinja2 import Environment

ROOT = "/console"
_HEADERS = {
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
}
# Line ends and no-break spaces; and the joiner or selector that Persian, Indic scripts and emoji put after a letter.
_PART_OF_PROSE = re.compile(
    r"(\r?\n|[\t\xa0\u202f\u3000]|(?<=[^\x00-\u05ff\u2000-\u206f\ufe0f])(?:\ufe0f\u200d?|[\u200c\u200d]))"
)
_CUT_NUMBER = re.compile(r"\d[\d.,]*…$")


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Renders a template as a response, with the console's headers."""
    draft = Draft.kept_for(request)
    common = {"visitor": getattr(request.state, "visitor", None), "here": address_of(request), "draft": draft}
    response = HTMLResponse(render(template, common | values), status, _HEADERS)
    if draft:
        Draft.forget(response, ROOT)
    return response


def render(template: str, values: dict[str, Any]) -> bytes:
    """A template as HTML."""
    return _templates().get_template(f"{template}.html").render(values).encode("utf-8", "replace")


def address_of(request: Request) -> str:
    """The path within the console, with the query."""
    return request.url.path.removeprefix(ROOT) + (f"?{request.url.query}" if request.url.query else "")


def see(path: str) -> RedirectResponse:
    """Redirects to another page of the console."""
    return RedirectResponse(ROOT + path, 303)


def link(path: str, **query: object) -> str:
    """The address of a page of the console. Empty parts of the query are left out."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True, errors="replace")
    return f"{ROOT}{path}?{given}" if given else ROOT + path


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("rsta.frontends.http.console"),
        autoescape=True,
        finalize=_with_nothing_hidden,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"when": _when, "ago": _ago, "text": _text, "shorten": _shorten, "figure": _figure}
    templates.filters |= {"visible": visible, "exact": visible_json, "as_typed": _as_typed}
    templates.globals["link"] = link
    return templates


def _with_nothing_hidden(value: object) -> object:
    """Every value passes here on its way into a page, so no template can forget it."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "".join(part if at % 2 else visible(part) for at, part in enumerate(_PART_OF_PROSE.split(value)))


def _as_typed(text: object) -> Markup:
    """For a field of a form, which must send back exactly what it was given."""
    return Markup(escape(text).encode("ascii", "xmlcharrefreplace").decode())


def _when(at: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(form)


def _ago(at: float) -> str:
    seconds = abs(time.time() - at)
    size, unit = next(((n, u) for n, u in ((86_400, "d"), (3_600, "h"), (60, "min")) if seconds >= n), (1, "s"))
    return f"in {round(seconds / size)} {unit}" if at > time.time() + 1 else f"{round(seconds / size)} {unit} ago"


def _text(value: Json) -> str:
    """JSON has its spaces, so that a line breaks at those and not within a number."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _shorten(text: str, limit: int) -> str:
    """Never leaves the first digits of a number, which would read as a smaller one."""
    short = shorten(text, limit)
    return _CUT_NUMBER.sub("…", short) if len(text) > limit else short


def _figure(value: float | None, form: str = "z.2f") -> str:
    return "–" if value is None else format(value, form)
