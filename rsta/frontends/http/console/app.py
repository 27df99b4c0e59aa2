"""The console as an app of its own, with signing in, and errors as pages."""

from contextlib import suppress
from importlib.resources import files
from typing import Annotated
from urllib.parse import urlencode

from fastapi import FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from rsta.core.errors import ForbiddenError, RstaError
from rsta.core.values import JsonObject
from rsta.frontends.http.console.access import COOKIE, SIGNED_IN_SECONDS, Access, access_of
from rsta.frontends.http.console.drafts import Draft, own_page
from rsta.frontends.http.console.inbox import inbox_pages
from rsta.frontends.http.console.models import model_pages
from rsta.frontends.http.console.overview import overview_pages
from rsta.frontends.http.console.pages import ROOT, address_of, page, see
from rsta.frontends.http.console.playground import playground_pages
from rsta.frontends.http.console.requests import request_pages
from rsta.frontends.http.console.trajectories import trajectory_pages
from rsta.frontends.http.routes import status_of
from rsta.frontends.http.tokens import Tokens, UnauthenticatedError
from rsta.gateway.thread_pools import ThreadPools
from rsta.service import Service
from rsta.store.sign_ins import SignIns

_Field = Annotated[str, Form()]
_BY_STATUS = {404: "There is no such page.", 405: "This address only takes a form. Use the button on its page."}


def build_console(service: Service, tokens: Tokens, pools: ThreadPools, address: str) -> FastAPI:
    """The console, as an app to mount."""
    app = FastAPI(openapi_url=None, telemetry={"operation_spans": False, "logs": False})
    app.state.access = access = Access(tokens, SignIns(service.database), address)
    for pages in (overview_pages, inbox_pages, request_pages, trajectory_pages, model_pages):
        app.include_router(pages(service))
    app.include_router(playground_pages(service, pools.ranking))
    style = files("rsta.frontends.http.console").joinpath("console.css").read_bytes()

    @app.get("/console.css")
    async def stylesheet() -> Response:
        return Response(style, media_type="text/css", headers={"cache-control": "max-age=300"})

    @app.get("/sign-in")
    def ask_for_a_token(request: Request, then: str = "") -> Response:
        return _sign_in_page(request, 200, then, Draft())

    @app.post("/sign-in")
    def sign_in(request: Request, token: _Field = "", then: _Field = "", unsaved: _Field = "") -> Response:
        access.require_own_page(request)
        draft = Draft.unpacked(unsaved)
        try:
            secret = access.sign_in(token.strip())
        except UnauthenticatedError as error:
            return _sign_in_page(request, 401, then, draft, str(error))
        response = see(own_page(then))
        # Lax, so that a link in a message opens signed in. Looking changes nothing.
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, secret, SIGNED_IN_SECONDS, path=ROOT, secure=secure, httponly=True, samesite="lax")
        if draft:
            draft.keep(response, ROOT)
        return response

    @app.post("/sign-out")
    def sign_out(request: Request, form_token: _Field = "") -> Response:
        access.require_own_page(request)
        with suppress(UnauthenticatedError):  # then the sign-in has ended already
            access.visitor(request).require_token(form_token)
        access.sign_ins.end(request.cookies.get(COOKIE, ""))
        (response := see("/sign-in")).delete_cookie(COOKIE, ROOT)
        Draft.forget(response, ROOT)
        return response

    app.add_exception_handler(UnauthenticatedError, _to_sign_in)
    for kind in (RstaError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    return app


def _sign_in_page(request: Request, status: int, then: str, unsaved: Draft, problem: str = "") -> Response:
    has_keys = access_of(request).tokens.required
    return page(request, "sign_in", status, then=then, unsaved=unsaved, problem=problem, has_keys=has_keys)


async def _unsaved(request: Request) -> Draft:
    """The form that a failed request brought, if it came from one of the console's pages."""
    with suppress(ForbiddenError, HTTPException):
        access_of(request).require_own_page(request)
        if request.method == "POST" and "back" in (draft := await Draft.sent_with(request)).fields:
            return draft
    return Draft()


async def _to_sign_in(request: Request, error: Exception) -> Response:
    if draft := await _unsaved(request):
        return await run_in_threadpool(_sign_in_page, request, 401, draft.back, draft)
    return see(f"/sign-in?{urlencode({'then': address_of(request) if request.method == 'GET' else '/'})}")


async def _problem(request: Request, error: Exception) -> Response:
    status, message, draft = status_of(error), str(error), await _unsaved(request)
    if isinstance(error, RequestValidationError):
        message = " ".join(dict.fromkeys(map(_fault_in_words, error.errors())))
    elif isinstance(error, HTTPException):
        status, message = error.status_code, _BY_STATUS.get(error.status_code, error.detail)
    response = page(request, "problem", status, message=message, unsaved=draft)
    if draft:
        draft.keep(response, ROOT)
    return response


def _fault_in_words(fault: JsonObject) -> str:
    """`loc` starts with the part of the request, and then names the field if the fault is in just one."""
    field = f"{fault['loc'][1]}: " if len(fault["loc"]) > 1 else ""
    return f"{field}{fault['msg'].removeprefix('Value error, ')}."
