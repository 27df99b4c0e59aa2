"""The console as an app of its own, with signing in, and errors as pages."""

import re
from importlib.resources import files
from typing import Annotated
from urllib.parse import urlencode

from fastapi import FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from rsta.core.errors import RstaError
from rsta.frontends.http.console.access import COOKIE, OWN_FORM, SIGNED_IN_SECONDS, Access
from rsta.frontends.http.console.inbox import inbox_pages
from rsta.frontends.http.console.models import model_pages
from rsta.frontends.http.console.overview import overview_pages
from rsta.frontends.http.console.pages import ROOT, page, see
from rsta.frontends.http.console.playground import playground_pages
from rsta.frontends.http.console.trajectories import trajectory_pages
from rsta.frontends.http.routes import status_of
from rsta.frontends.http.tokens import Tokens, UnauthenticatedError
from rsta.gateway.thread_pools import ThreadPools
from rsta.service import Service
from rsta.store.sign_ins import SignIns

_OWN_PAGE = re.compile(r"(?:/[\w-]+)+", re.ASCII)


def build_console(service: Service, tokens: Tokens, pools: ThreadPools, address: str) -> FastAPI:
    """The console, as an app to mount."""
    app = FastAPI(openapi_url=None, telemetry={"operation_spans": False, "logs": False})
    app.state.access = access = Access(tokens, SignIns(service.database), address)
    for pages in (overview_pages, inbox_pages, trajectory_pages, model_pages):
        app.include_router(pages(service))
    app.include_router(playground_pages(service, pools.ranking))
    style = files("rsta.frontends.http.console").joinpath("console.css").read_bytes()

    @app.get("/console.css")
    async def stylesheet() -> Response:
        return Response(style, media_type="text/css", headers={"cache-control": "max-age=300"})

    @app.get("/sign-in")
    def ask_for_a_token(request: Request, then: str = "") -> Response:
        return page(request, "sign_in", then=then, problem="", has_keys=tokens.required)

    @app.post("/sign-in")
    def sign_in(request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "") -> Response:
        access.require_own_page(request)
        try:
            secret = access.sign_in(token.strip())
        except UnauthenticatedError as error:
            return page(request, "sign_in", 401, then=then, problem=str(error), has_keys=tokens.required)
        response = see(then if _OWN_PAGE.fullmatch(then) else "/")
        # Lax, so that a link in a message opens signed in. Looking changes nothing.
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(COOKIE, secret, SIGNED_IN_SECONDS, path=ROOT, secure=secure, httponly=True, samesite="lax")
        return response

    @app.post("/sign-out", dependencies=[OWN_FORM])
    def sign_out(request: Request) -> Response:
        access.sign_ins.end(request.cookies.get(COOKIE, ""))
        (response := see("/sign-in")).delete_cookie(COOKIE, ROOT)
        return response

    app.add_exception_handler(UnauthenticatedError, _to_sign_in)
    for kind in (RstaError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    return app


async def _to_sign_in(request: Request, error: Exception) -> Response:
    return see(f"/sign-in?{urlencode({'then': request.url.path.removeprefix(ROOT)})}")


async def _problem(request: Request, error: Exception) -> Response:
    status, message = status_of(error), str(error)
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
    elif isinstance(error, HTTPException):
        status, message = error.status_code, "There is no such page." if error.status_code == 404 else error.detail
    return page(request, "problem", status, message=message)
