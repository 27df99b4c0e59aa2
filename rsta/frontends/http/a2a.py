"""rsta as an A2A agent. Each operation is a skill, and each message gets one message back."""

from functools import partial
from importlib.metadata import version

from a2a.helpers import get_data_parts, get_message_text, new_data_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.context import ServerCallContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.routes.common import DefaultServerCallContextBuilder
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, Message
from a2a.utils.errors import UnsupportedOperationError
from google.protobuf.json_format import ParseDict
from starlette.requests import Request
from starlette.routing import Route

from rsta.core.authority import CALLER
from rsta.core.errors import RequestError, StoreError
from rsta.core.values import JsonObject
from rsta.frontends.http.running import run_call
from rsta.gateway.thread_pools import ThreadPools
from rsta.service import Service
from rsta.sources.upstreams.agents import whole_numbers

_SKILLS = {
    "rank_actions": "The best next steps for a task. Plain text is taken as the task.",
    "describe_action": "One tool or item in full.",
    "report_outcome": "Records how a task ended.",
    "run_read": "Runs a read-only tool.",
    "run_action": "Runs any tool, if the rules allow.",
    "hand_off": "Gives a step to its delegate, or takes a delegate's turn.",
}
_HOW = 'Send a data part {"skill": NAME, "arguments": {...}}, with the arguments of the MCP tool of that name.'


_HTTP = "rsta.request"


class _WithRequest(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state[_HTTP] = request
        return context


class _Executor(AgentExecutor):
    def __init__(self, service: Service, pools: ThreadPools) -> None:
        self._service, self._pools = service, pools

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        http: Request = context.call_context.state[_HTTP]
        service, pools = self._service.for_caller(http.scope[CALLER]), self._pools
        try:
            skill, arguments = _request_in(context.message or Message())
            if skill in ("run_read", "run_action"):
                answer = await run_call(service, pools.calls, http, arguments, read_only=skill == "run_read")
            else:
                pool = pools.ranking if skill == "rank_actions" else pools.calls
                answer = await pool.run(partial(getattr(service, skill), **arguments))
            result = answer.model_dump(mode="json")
        except (RequestError, StoreError) as error:
            result = {"error": str(error), "retry": isinstance(error, StoreError)}
        await event_queue.enqueue_event(new_data_message(result, context_id=result.get("trajectory_id")))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise UnsupportedOperationError


def _request_in(message: Message) -> tuple[str, JsonObject]:
    """A trajectory is a context, so more text in that context is the principal's next words."""
    if not (parts := get_data_parts(message.parts)):
        text, id = get_message_text(message), message.context_id
        return "rank_actions", {"trajectory_id": id, "said": text} if id.startswith("t_") else {"task": text}
    given = whole_numbers(parts[0]) if isinstance(parts[0], dict) else {}
    if str(given.get("skill")) not in _SKILLS or not isinstance(arguments := given.get("arguments", {}), dict):
        raise RequestError(f"{_HOW} The skills are {', '.join(_SKILLS)}.")
    return given["skill"], arguments


def a2a_routes(service: Service, pools: ThreadPools, address: str) -> list[Route]:
    """The routes of the agent card and of A2A's JSON-RPC."""
    described = {
        "name": "rsta",
        "description": f"Tells an acting agent what to do next. {_HOW}",
        "version": version("rsta"),
        "capabilities": {"streaming": False},
        "supportedInterfaces": [
            {"url": f"{address}/a2a", "protocolBinding": "JSONRPC", "protocolVersion": protocol}
            for protocol in ("1.0", "0.3")
        ],
        "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}},
        "securityRequirements": [{"schemes": {"bearer": {}}}],
        "defaultInputModes": ["application/json", "text/plain"],
        "defaultOutputModes": ["application/json"],
        "skills": [{"id": id, "name": id, "description": text, "tags": ["planning"]} for id, text in _SKILLS.items()],
    }
    card = ParseDict(described, AgentCard())
    handler = DefaultRequestHandler(_Executor(service, pools), InMemoryTaskStore(), card)
    return [
        *create_agent_card_routes(card),
        *create_jsonrpc_routes(handler, "/a2a", _WithRequest(), enable_v0_3_compat=True),
    ]
