"""Calls that execute: run_read, run_action and passed-through tools, with the principal's confirmation on the way."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import Request

from rsta.core.approvals import Approval
from rsta.core.authority import CALLER, LOCAL, Caller
from rsta.core.replies import CallWatch
from rsta.core.values import JsonObject, canonical, compact, digest, flaw, visible_json
from rsta.gateway.executor import CallOptions, Executed
from rsta.gateway.thread_pools import ThreadPool
from rsta.gateway.waiting import waited
from rsta.mcp_server.definitions import OUTSIDE_THE_STRUCTURE
from rsta.mcp_server.noting import split_arguments, with_note
from rsta.mcp_server.portable import own_arguments, portable_schema
from rsta.mcp_server.streams import arguments_of
from rsta.service import Service

Answer: TypeAlias = types.CallToolResult | types.InputRequiredResult
Repeatable: TypeAlias = types.CallToolRequestParams | types.ReadResourceRequestParams | types.GetPromptRequestParams
"""A request that a client sends again with the answers to rsta's questions."""

_ANSWER_SECONDS = 600
_FROM_META = ("trajectory_id", "approval_id", "confirmed", "idempotency_key", "principal", "hand_off_id")
_MOST_NOTICES, _LONGEST_CANCELLATION = 1_000, 100_000
_FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Go ahead"}},
    "required": ["confirm"],
}


def is_modern(context: ServerRequestContext[Any]) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS


def session_of(context: ServerRequestContext[Any]) -> str | None:
    return None if context.request is None else str(context.request.headers.get("mcp-session-id", ""))


def caller_of(context: ServerRequestContext[Any]) -> Caller | None:
    """Over HTTP the guard has put the caller there; if it somehow has not, this fails rather than trusts."""
    return None if context.request is None else context.request.scope[CALLER]


def given_in_meta(params: types.RequestParams) -> JsonObject:
    """The arguments of the run tools, as a request that passes through may give them."""
    meta: JsonObject = dict(params.meta or {})
    return {name: meta[f"rsta/{name}"] for name in _FROM_META if f"rsta/{name}" in meta}


async def hung_up(request: Request) -> None:
    """Returns when the client of an HTTP request, whose body has been read, is gone."""
    while (await request.receive())["type"] != "http.disconnect":
        pass


def key_cancelled_by(message: bytes, caller: Caller | None) -> str | None:
    """The `cancellation_key` of the call that a message cancels. None if it is another message."""
    if b"cancelled" in message and len(message) < _LONGEST_CANCELLATION:
        with suppress(ValueError, RecursionError):
            match json.loads(message):
                case {"method": "notifications/cancelled", "params": {"requestId": str(id) | int(id)}}:
                    return _cancellation_key(caller, id)
    return None


def _cancellation_key(caller: Caller | None, request_id: str | int) -> str:
    """Without a session, this is all that tells calls apart. A mix-up only ends a wait early."""
    return digest(canonical([caller.id if caller else LOCAL, str(request_id)]))


class Running:
    def __init__(self, lane: ThreadPool) -> None:
        self._aside, self._resuming = lane.run, lane.resuming

    async def answer(
        self, service: Service, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> Answer:
        passed = params.name not in ("run_read", "run_action")
        noted = passed and service.config.expose == "notes"
        arguments, definition = arguments_of(params), {}
        if passed:
            definition = await self._aside(partial(_upstream_definition, service, params.name))
            arguments = _as_run_request(params.name, arguments, definition, noted=noted) | given_in_meta(params)
        options = CallOptions(read_only=params.name == "run_read", passed_through=passed, noted=noted)
        executed = await self.execute(service, context, params, arguments, options)
        if isinstance(executed, types.InputRequiredResult):
            return executed
        if not passed:
            return _with_status(executed)
        result = _passed_on(executed, is_modern(context))
        return with_note(result, executed.note, definition.get("outputSchema")) if executed.note else result

    async def execute(
        self,
        service: Service,
        context: ServerRequestContext[Any],
        params: Repeatable,
        arguments: JsonObject,
        options: CallOptions,
    ) -> Executed | types.InputRequiredResult:
        """Runs a call, given as `arguments` of run_action, and asks for any confirmation that it needs."""
        options = replace(options, elicits=_can_elicit(context), session=session_of(context), waits=True)
        if options.session == "" and not is_modern(context) and context.request_id is not None:
            options = replace(options, cancellation_key=_cancellation_key(caller_of(context), context.request_id))
        answers: dict[str, Any] = dict(params.input_responses or {}) if is_modern(context) else {}
        trajectory_id = params.request_state if answers else None
        while True:
            if trajectory_id:
                # The first round has recorded the words. A question that got no answer goes out as a link instead.
                named = {} if options.passed_through else {"trajectory_id": trajectory_id}
                arguments = arguments | {"said": None} | named
                options = replace(options, elicits=False)
                for id, yes in ((id, _meaning(answer)) for id, answer in answers.items()):
                    if yes is not None:
                        await self._aside(partial(service.take_answer, id, yes=yes))
            executed = await self._waited(service, context, arguments, options)
            if not executed.to_confirm:
                return executed
            trajectory_id = executed.run.trajectory_id
            questions = {request.id: _question(request) for request in executed.to_confirm}
            if is_modern(context):
                asked: dict[str, Any] = {id: types.ElicitRequest(params=form) for id, form in questions.items()}
                return types.InputRequiredResult(input_requests=asked, request_state=trajectory_id)
            with suppress(MCPError, ValueError), anyio.move_on_after(_ANSWER_SECONDS):
                for id, form in questions.items():
                    answers[id] = await context.session.elicit_form(form.message, _FORM, context.request_id)

    async def _waited(
        self, service: Service, context: ServerRequestContext[Any], arguments: JsonObject, options: CallOptions
    ) -> Executed:
        """Runs a call, and keeps it open while it waits for a decision."""
        progress, has_key = _Progress(context), bool(arguments.get("idempotency_key"))
        executed = await self._watched(
            lambda watch: service.run(arguments, replace(options, watch=watch)), progress, has_key
        )
        # In the handshake versions a lost connection cancels nothing, but nobody would hear that the call ran.
        gone = None if context.request is None or is_modern(context) else partial(hung_up, context.request)
        while paused := executed.paused:
            report = partial(progress.waiting, executed.awaited) if progress.is_wanted else None
            async with waited(service.waiting_room, paused.wait, self._resuming, gone, report):
                executed = await self._watched(paused.resume, progress, has_key)
        return executed

    async def _watched(self, run: Callable[[CallWatch], Executed], progress: "_Progress", has_key: bool) -> Executed:
        """Passes the upstream's progress to the client, and the client's cancellation to the upstream."""
        loop = asyncio.get_running_loop()
        notices: asyncio.Queue[JsonObject | None] = asyncio.Queue()

        def on_progress(notice: JsonObject) -> None:
            if notices.qsize() < _MOST_NOTICES:
                loop.call_soon_threadsafe(notices.put_nowait, notice)

        watch = CallWatch(on_progress if progress.is_wanted else None)
        work = asyncio.ensure_future(self._aside(partial(run, watch)))
        work.add_done_callback(lambda _: notices.put_nowait(None))
        try:
            while (notice := await notices.get()) is not None:
                await progress.pass_on(notice)
        finally:
            if not work.done():
                # A key says that a retry will come for this call's result.
                if not has_key:
                    watch.cancelled.set_result(None)
                with anyio.CancelScope(shield=True):  # until the log says how the call ended
                    await asyncio.gather(work, return_exceptions=True)
        return work.result()


def _upstream_definition(service: Service, name: str) -> JsonObject:
    """Of a tool that is passed through. Empty if there is none of this name."""
    names = service.executor.targets.names()
    object = names.passed(name)
    tool = service.sources.current(patient=False).tool(object) if object else None
    if tool is None:
        return {}
    listed = names.listed.get(names.shown(tool.name))
    return (listed.definition if listed else {}) | {"inputSchema": tool.definition["inputSchema"]}


def _as_run_request(name: str, arguments: JsonObject, definition: JsonObject, *, noted: bool) -> JsonObject:
    """With the upstream's names for any parameters that the tool list had to respell, and rsta's own taken out."""
    schema = definition.get("inputSchema", {})
    for_rsta: JsonObject = {}
    if noted:
        arguments, for_rsta = split_arguments(arguments, portable_schema(schema)["properties"])
    return {"object": name, "parameters": own_arguments(schema, arguments), "k": 0} | for_rsta


class _Progress:
    """The progress of one call. MCP wants it to rise, so an upstream's figures go on from the seconds waited."""

    def __init__(self, context: ServerRequestContext[Any]) -> None:
        self._session, self._start = context.session, 0.0
        self.is_wanted = "progress_token" in (context.meta or {})

    async def waiting(self, requests: Sequence[Approval], seconds: float) -> None:
        whom = " and ".join(f"the {request.delegate} to decide {request.id}" for request in requests)
        progress = max(self._start, float(int(seconds)))
        self._start = progress + 1
        await self._session.report_progress(progress, None, f"Waiting for {whom}")

    async def pass_on(self, notice: JsonObject) -> None:
        if flaw(notice):
            return
        with suppress(ValidationError):
            told = types.ProgressNotificationParams.model_validate(notice)
            total = None if told.total is None else self._start + told.total
            await self._session.report_progress(self._start + told.progress, total, told.message)


def _can_elicit(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    return has_forms and (is_modern(context) or context.session.can_send_request)


def _question(request: Approval) -> types.ElicitRequestFormParams:
    """The whole call, since the yes is for exactly that."""
    lines = [*request.reasons, f"Go ahead with {request.object}?", visible_json(request.parameters)]
    return types.ElicitRequestFormParams(message="\n".join(lines), requested_schema=_FORM)


def _meaning(answer: object) -> bool | None:
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    return answer.action == "accept" and (answer.content or {}).get("confirm", True) is True


def _with_status(executed: Executed) -> types.CallToolResult:
    run = executed.run
    structured = run.model_dump(mode="json", exclude=OUTSIDE_THE_STRUCTURE)
    # Many clients show a model only the blocks, which need the result only if the upstream's do not have it.
    summary = {key: value for key, value in structured.items() if key != "result" or (value and not run.content)}
    blocks = [*run.content, {"type": "text", "text": compact(summary)}]
    return types.CallToolResult.model_validate(
        {"content": blocks, "structuredContent": structured, "isError": run.is_error}
    )


def _passed_on(executed: Executed, modern: bool) -> types.CallToolResult:
    """An agent that knows nothing of rsta must not take a held call for a done one, so that is an error here."""
    run, structured = executed.run, executed.reply.structured if executed.reply else None
    said = (
        [{"type": "text", "text": run.message}] if run.message and (run.status != "failed" or not run.content) else []
    )
    about = run.model_dump(include={"status", "trajectory_id", "requires", "approval_id", "replayed"})
    return types.CallToolResult.model_validate(
        {
            "content": [*run.content, *said],
            "structuredContent": structured if modern or isinstance(structured, dict) else None,
            "isError": run.status != "ran",
            "_meta": {"rsta/run": about},
        }
    )
