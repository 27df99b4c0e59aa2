"""The service's operations, over REST."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeVar
from urllib.parse import quote, urlencode

import httpx2
from pydantic import BaseModel, ValidationError

from rsta.core.errors import (
    ConfigError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    RequestError,
    RstaError,
    StoreError,
)
from rsta.core.slates import Description, HandOff, Intervention, Receipt, Run, Slate

_Object = Mapping[str, Any]
_Result = TypeVar("_Result", bound=BaseModel)

_PAUSES = (0.1, 0.5, 2.0)
"""Seconds before each retry, unless the server names them."""
_ERRORS: dict[int, type[RstaError]] = {403: ForbiddenError, 404: NotFoundError, 409: ConflictError}
_RUN_ACTION = "/v1/run/action"
_NEWER = "Steps that this client cannot read were left out. Upgrade rsta to the server's version."


class Client:
    """Calls `rsta serve --http`. It can be shared between threads.

    Raises what `Service` would, and a plain RstaError if no answer came: the request may then have taken effect.
    `timeout` is the seconds to wait for an answer, and after which no retry starts.
    """

    def __init__(self, url: str, *, token: str | None = None, timeout: float = 120.0) -> None:
        try:
            address = httpx2.URL(url)
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ConfigError("`url` must be the server's address, such as http://127.0.0.1:8000.")
        token = (token or "").strip()
        # The HTTP library's own complaint would quote the token.
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("`token` has characters that no key or JWT has. Copy it again.")
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        self._http = httpx2.Client(base_url=address, headers=headers, timeout=timeout)
        self._timeout = timeout

    def rank_actions(
        self,
        /,
        task: str | None = None,
        *,
        trajectory_id: str | None = None,
        said: str | None = None,
        observed: Sequence[_Object] | None = None,
        messages: Sequence[_Object] | None = None,
        proposed: Sequence[_Object] | None = None,
        tools: Sequence[_Object] | None = None,
        items: Sequence[_Object] | None = None,
        principal: _Object | None = None,
        k: int | None = None,
        hand_off_id: str | None = None,
        intent: str | None = None,
    ) -> Slate:
        """The best next steps, best first."""
        body = _given(
            task=task,
            trajectory_id=trajectory_id,
            said=said,
            intent=intent,
            observed=observed,
            messages=messages,
            proposed=proposed,
            tools=tools,
            items=items,
            principal=principal,
            k=k,
            hand_off_id=hand_off_id,
        )
        return self._ask(Slate, "/v1/rank", body, repeatable=not _adds_to_trajectory(body))

    def describe_action(self, /, object: str, *, trajectory_id: str | None = None) -> Description:
        """One tool or item in full."""
        # Dots too, or an id of ".." would leave the route.
        name = quote(object, safe="", errors="replace").replace(".", "%2E")
        query = "" if trajectory_id is None else "?" + urlencode({"trajectory_id": trajectory_id}, errors="replace")
        return self._ask(Description, f"/v1/actions/{name}{query}", None, repeatable=True)

    def report_outcome(
        self,
        /,
        trajectory_id: str,
        success: bool | None,
        *,
        match: float | None = None,
        governance: float | None = None,
        service_gain: float | None = None,
        cost: float | None = None,
        delay: float | None = None,
        risk: float | None = None,
        violations: float | None = None,
        taken: Sequence[str] | None = None,
        outcome_id: str | None = None,
    ) -> Receipt:
        """`success` is True, False, or None for unknown. A report that is sent twice counts once."""
        body = _given(
            trajectory_id=trajectory_id,
            match=match,
            governance=governance,
            service_gain=service_gain,
            cost=cost,
            delay=delay,
            risk=risk,
            violations=violations,
            taken=taken,
            outcome_id=outcome_id,
        )
        return self._ask(Receipt, "/v1/outcomes", body | {"success": success}, repeatable=True)

    def run_read(
        self,
        /,
        object: str,
        parameters: _Object | None = None,
        *,
        trajectory_id: str | None = None,
        task: str | None = None,
        said: str | None = None,
        confirmed: bool | None = None,
        intervention_id: str | None = None,
        approval_id: str | None = None,
        idempotency_key: str | None = None,
        principal: _Object | None = None,
        k: int | None = None,
        hand_off_id: str | None = None,
        intent: str | None = None,
    ) -> Run:
        """Like `run_action`, but refuses a tool that is not read-only."""
        body = _given(
            object=object,
            parameters=parameters,
            trajectory_id=trajectory_id,
            task=task,
            said=said,
            intent=intent,
            confirmed=confirmed,
            intervention_id=intervention_id,
            approval_id=approval_id,
            idempotency_key=idempotency_key,
            principal=principal,
            k=k,
            hand_off_id=hand_off_id,
        )
        return self._ask(Run, "/v1/run/read", body, repeatable=not _adds_to_trajectory(body))

    def run_action(
        self,
        /,
        object: str,
        parameters: _Object | None = None,
        *,
        trajectory_id: str | None = None,
        task: str | None = None,
        said: str | None = None,
        confirmed: bool | None = None,
        intervention_id: str | None = None,
        approval_id: str | None = None,
        idempotency_key: str | None = None,
        principal: _Object | None = None,
        k: int | None = None,
        hand_off_id: str | None = None,
        intent: str | None = None,
    ) -> Run:
        """Gives a `Run` however the call went. Raises RequestError or StoreError only if nothing ran."""
        body = _given(
            object=object,
            parameters=parameters,
            trajectory_id=trajectory_id,
            task=task,
            said=said,
            intent=intent,
            confirmed=confirmed,
            intervention_id=intervention_id,
            approval_id=approval_id,
            idempotency_key=idempotency_key,
            principal=principal,
            k=k,
            hand_off_id=hand_off_id,
        )
        return self._ask(Run, _RUN_ACTION, body, repeatable=bool(idempotency_key) and not _adds_to_trajectory(body))

    def hand_off(
        self,
        /,
        intervention_id: str | None = None,
        *,
        parameters: _Object | None = None,
        protocol: str | None = None,
        note: str | None = None,
        hand_off_id: str | None = None,
        by: str | None = None,
        answer: Any = None,
        vote: str | None = None,
        accepts: bool | None = None,
        failure: str | None = None,
        reason: str | None = None,
    ) -> HandOff:
        """Gives a step to its delegate, takes a delegate's turn, or says how a hand-off stands."""
        start = _given(intervention_id=intervention_id, parameters=parameters, protocol=protocol, note=note)
        start |= _given(hand_off_id=hand_off_id)
        turn = _given(by=by, answer=answer, vote=vote, accepts=accepts, failure=failure, reason=reason)
        return self._ask(HandOff, "/v1/hand-offs", start | turn, repeatable=not turn)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, kind: type[_Result], path: str, body: _Object | None, *, repeatable: bool) -> _Result:
        """Only a `repeatable` request is sent again once the server may have acted on it."""
        method, content = ("GET", None) if body is None else ("POST", _as_json(body))
        deadline, pauses, in_doubt = time.monotonic() + self._timeout, list(_PAUSES), False
        while True:
            try:
                response = self._http.request(method, path, content=content)
            except httpx2.RequestError as error:
                failure = _no_answer(error)
            else:
                if response.is_success:
                    return _read(kind, response)
                failure = _refusal(response)
            in_doubt |= failure.in_doubt
            if not (pauses and failure.may_pass) or (in_doubt and not repeatable):
                break
            usual = pauses.pop(0)
            pause = usual if failure.pause is None else failure.pause
            if time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        # A retry that was refused says nothing of the write before it.
        if failure.in_doubt or (in_doubt and path == _RUN_ACTION):
            advice = "It is safe to send again." if repeatable else "Look before you send it again."
            raise RstaError(f"{failure.error} The request may have taken effect. {advice}")
        raise failure.error


@dataclass(frozen=True)
class _Failure:
    error: RstaError
    may_pass: bool
    """Another attempt might succeed."""
    in_doubt: bool = False
    """The server may have acted."""
    pause: float | None = None


def _no_answer(error: httpx2.RequestError) -> _Failure:
    cause = (str(error) or type(error).__name__).rstrip(".")
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout):
        return _Failure(RstaError(f"rsta cannot be reached: {cause}. Check the address, and that it runs."), True)
    return _Failure(RstaError(f"No answer came from rsta: {cause}."), True, in_doubt=True)


def _refusal(response: httpx2.Response) -> _Failure:
    status, message = response.status_code, _message(response)
    seconds = response.headers.get("retry-after", "")
    # A proxy also says 503 when it loses rsta in mid-call, but then without the header.
    if status in (429, 503) and seconds.isdecimal():
        return _Failure((StoreError if status == 503 else RequestError)(message), True, pause=float(seconds))
    if status >= 500:
        return _Failure(RstaError(message), status in (502, 503, 504), in_doubt=True)
    if (status, message) == (404, "Not Found"):
        message = "rsta has no such route. Give the client the server's address alone, without /mcp or /v1."
        return _Failure(RequestError(message), False)
    return _Failure(_ERRORS.get(status, RequestError)(message), False)


def _message(response: httpx2.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        if isinstance(detail := response.json()["detail"], str):
            return detail
    return f"The server answered with HTTP {response.status_code}, and not as rsta does."


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _adds_to_trajectory(body: _Object) -> bool:
    """The server appends these each time, and a "yes" that is heard twice could confirm a second call."""
    continues = body.get("trajectory_id") or body.get("intervention_id")
    return bool(continues and (body.get("said") or body.get("observed")))


def _as_json(body: _Object) -> str:
    try:
        return json.dumps(body, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise RequestError(f"The request cannot be sent as JSON: {error}.") from None


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _read(kind: type[_Result], response: httpx2.Response) -> _Result:
    try:
        answer = response.json()
        if slate := answer if kind is Slate else answer.get("next"):
            _drop_unreadable_steps(slate)
        return kind.model_validate(answer)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RstaError(
            f"The answer is no {kind.__name__}, though the request may have taken effect. "
            "Check the address, and the server's version."
        ) from error


def _drop_unreadable_steps(slate: dict[str, Any]) -> None:
    """A later server may have new modes, which must not cost the caller the other steps or a call's result."""
    readable = []
    for step in slate["interventions"]:
        with suppress(ValidationError):
            readable.append(Intervention.model_validate(step))
    if len(readable) < len(slate["interventions"]):
        slate["warnings"].append(_NEWER)
    slate["interventions"] = readable
