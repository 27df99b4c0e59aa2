"""What an agent reads: the tools' descriptions and schemas, and the instructions."""

from mcp import types
from pydantic import BaseModel, ValidationError

from rsta.core.requests import DescribeRequest, HandOffRequest, Outcome, RankRequest, RunRequest
from rsta.core.slates import Description, HandOff, Receipt, Run, Slate
from rsta.core.values import Json, JsonObject
from rsta.mcp_server.portable import portable_schema

_RANK = """\
Get the best next steps for a task, best first, with parameters filled in from what was said and seen. {loop} \
Follow each step's `mode`: act = call `object` (for an item, `tool`) with `parameters`, adding any `missing` \
(its `guesses` are unchecked); \
verify = run this check first, for the call in `guards`; ask = put `question` to the user; \
escalate = {escalate}; sandbox = make this dry run; defer = wait `wait_seconds`; \
abstain = say that it cannot or may not be done; finish = stop. A step with `steps` is those calls, in order. \
`confidence` is how often such a step is right: below 0.5, trust your own plan. Never make an `act` that lists \
`requires`. If no step suits, say your `intent`, or name your own call in `proposed`. """
_ADVISING = {
    "loop": "Call it before each step: first with `task`; then with the returned `trajectory_id`, the calls you made "
    "in `observed`, and the user's new words in `said`. You make the calls yourself.",
    "escalate": "get approval from `delegate`",
}
_RUNNING = {
    "loop": "Start with `task`, then make the calls with run_read and run_action, whose results bring the next steps. "
    "Call it again, with `trajectory_id`, when the user has answered (`said`) or after waiting.",
    "escalate": "send the call to run_action, which asks `delegate` for approval",
}
_DESCRIBE = "Get the full description and input schema of one tool or item, by the `object` of a step."
_REPORT = "When the task is over, report once how it ended. It is safe to retry."
_READ = """\
Run one of the service's read-only tools, and get its result with the next steps. It refuses any tool that changes \
something. Always pass on the last `trajectory_id`. """
_ACTION = """\
Run any of the service's tools, if its rules allow, and get the result with the next steps. Always pass on the last \
`trajectory_id`. `status` is ran; held (nothing ran: do what `message` says, then send the same call again); \
refused (nothing ran); failed; or unknown (it may have taken effect: look before you retry). """
_HAND_OFF = """\
Give an `act` or `verify` step that has a `delegate` to that delegate, by its `intervention_id`. While `status` is \
open, pass each brief in `waiting_for` to its delegate, and send the reply here with `hand_off_id`, `by` and one of \
`answer`, `vote`, `accepts` and `failure`. Then do what `message` says."""
_ADVICE = """\
rsta recommends your next step, using rules and facts that only the service has. Call rank_actions at the start \
of a task and after each result or answer, and report_outcome at the end. """
_GATEWAY = """\
rsta recommends your next step and runs it, using rules and facts that only the service has. Call rank_actions at \
the start of a task, make calls with run_read and run_action, and call report_outcome at the end. """
_PASSTHROUGH = """\
Call the listed tools as usual. The service's rules may hold a call; its result then says what to do. \
If you are unsure of the next step, rank_actions recommends one. """

OUTSIDE_THE_STRUCTURE = {"content", "is_error"}
"""Fields of a `Run` that MCP has its own place for."""


def instructions(abilities: str, *, runs: bool, passes_all: bool) -> str:
    return (_PASSTHROUGH if runs and passes_all else _GATEWAY if runs else _ADVICE) + abilities


def own_tools(abilities: str, *, runs: bool, delegates: bool) -> list[types.Tool]:
    rank = _RANK.format(**(_RUNNING if runs else _ADVISING)) + abilities
    advising = [
        _tool("rank_actions", rank, RankRequest, Slate, read_only_hint=True, idempotent_hint=False),
        _tool("describe_action", _DESCRIBE, DescribeRequest, Description, read_only_hint=True),
        _tool("report_outcome", _REPORT, Outcome, Receipt),
    ]
    upstream = {"open_world_hint": True, "idempotent_hint": False}
    running = [
        _tool("run_read", _READ.strip(), RunRequest, Run, read_only_hint=True, **upstream),
        _tool("run_action", _ACTION.strip(), RunRequest, Run, destructive_hint=True, **upstream),
    ]
    tools = advising + running if runs else advising
    if delegates:
        return [
            *tools,
            _tool("hand_off", _HAND_OFF, HandOffRequest, HandOff, destructive_hint=True, open_world_hint=True),
        ]
    for tool in tools:
        tool.input_schema["properties"].pop("hand_off_id", None)
    return tools


def passed_tool(name: str, definition: JsonObject) -> types.Tool:
    """As the upstream has it, but for what would make a client reject the whole list."""
    schema = definition.get("inputSchema")
    needed = {"name": name, "inputSchema": portable_schema(schema if isinstance(schema, dict) else {})}
    # rsta runs no call as a task, whatever the upstream could do.
    given = {key: value for key, value in definition.items() if key != "execution"}
    if not isinstance(output := given.get("outputSchema"), dict) or output.get("type") != "object":
        given.pop("outputSchema", None)
    try:
        return types.Tool.model_validate(given | needed)
    except ValidationError as error:
        wrong = {problem["loc"][0] for problem in error.errors()}
        return types.Tool.model_validate({key: value for key, value in given.items() if key not in wrong} | needed)


def _tool(name: str, text: str, takes: type[BaseModel], gives: type[BaseModel], **hints: bool) -> types.Tool:
    result = gives.model_json_schema(mode="serialization")
    # Python clients check every result against this schema, slowly, so it stops at the top level.
    fields = {
        key: {"type": field["type"]} if "type" in field else {"description": field.get("description", key)}
        for key, field in result["properties"].items()
        if key not in OUTSIDE_THE_STRUCTURE
    }
    usual = {"read_only_hint": False, "destructive_hint": False, "idempotent_hint": True, "open_world_hint": False}
    return types.Tool(
        name=name,
        description=text,
        input_schema=plain_schema(takes),
        output_schema={"type": "object", "properties": fields, "required": result["required"]},
        annotations=types.ToolAnnotations.model_validate(usual | hints),
    )


def plain_schema(model: type[BaseModel]) -> JsonObject:
    schema = model.model_json_schema()
    return _plain(schema, schema.get("$defs", {}))


def _plain(schema: JsonObject, definitions: JsonObject) -> JsonObject:
    """Without references, titles and unions with null, which several model providers reject."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rsplit("/", 1)[-1]], definitions)
    if "anyOf" in schema and "default" in schema:
        schema = schema["anyOf"][0] | {key: value for key, value in schema.items() if key != "anyOf"}
    plain: dict[str, Json] = {k: v for k, v in schema.items() if k not in ("title", "$defs", "maxItems", "maxLength")}
    if not plain.get("default", True):
        del plain["default"]
    if "properties" in plain:
        plain["properties"] = {key: _plain(inner, definitions) for key, inner in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions) or {"type": "object"}
    return plain
