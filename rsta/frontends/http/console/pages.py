"""Renders the templates. Every value is escaped, and the browser is told to run no script in any case."""

import time
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from rsta.core.values import Json, compact, shorten, visible, visible_json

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


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Renders a template as a response, with the console's headers."""
    common = {"visitor": getattr(request.state, "visitor", None), "path": request.url.path}
    text = _templates().get_template(f"{template}.html").render(common | values)
    return HTMLResponse(text.encode("utf-8", "replace"), status, _HEADERS)


def see(path: str) -> RedirectResponse:
    """Redirects to another page of the console."""
    return RedirectResponse(ROOT + path, 303)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("rsta.frontends.http.console")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"when": _when, "ago": _ago, "text": _text, "shorten": shorten, "figure": _figure}
    templates.filters |= {"visible": visible, "exact": visible_json}
    return templates


def _when(at: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(form)


def _ago(at: float) -> str:
    seconds = abs(time.time() - at)
    size, unit = next(((n, u) for n, u in ((86_400, "d"), (3_600, "h"), (60, "min")) if seconds >= n), (1, "s"))
    return f"in {round(seconds / size)} {unit}" if at > time.time() + 1 else f"{round(seconds / size)} {unit} ago"


def _text(value: Json) -> str:
    return value if isinstance(value, str) else compact(value)


def _figure(value: float | None, form: str = "z.2f") -> str:
    return "–" if value is None else format(value, form)
