"""What a caller sends, checked once for MCP, REST and Python alike."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from rsta.core.errors import RequestError, did_you_mean
from rsta.core.slates import Call
from rsta.core.values import MAX_DEPTH, compact, flaw, shorten

MAX_K = 100
MAX_TEXT = 200_000
MAX_MESSAGES = 5_000
MAX_TOOLS = 20_000
MAX_PROPOSED = 50
_INTENT_READ = 1_000  # of a long intent only the end counts, where an agent says what it will do
UNREADABLE = (
    f"The request cannot be read. Send a JSON object in UTF-8, nested at most {MAX_DEPTH} levels deep, "
    "with very long numbers as text."
)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _has_plain_budget(principal: dict[str, Any]) -> dict[str, Any]:
    for place in (principal, principal.get("limits")):
        if isinstance(place, dict) and type(place.get("budget")) not in (int, float, type(None)):
            raise ValueError("the principal's `budget` must be a plain number in the catalog's currency, such as 200")
    return principal


Principal = Annotated[dict[str, Any], AfterValidator(_has_plain_budget)]
_Text = Annotated[str, Field(max_length=MAX_TEXT)]
_Intent = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(lambda text: text.strip()[-_INTENT_READ:])]
_Id = Annotated[str, Field(min_length=1, max_length=200)]
_Term = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_boolean)]


def _drop_docstring(schema: dict[str, Any]) -> None:
    """An agent reads the tool's description, and would pay for the class's in every prompt."""
    schema.pop("description", None)


class Checked(BaseModel):
    """Base of what a caller sends: plain JSON, with no unknown arguments."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, json_schema_extra=_drop_docstring
    )

    @model_validator(mode="before")
    @classmethod
    def _plain_json(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # A bad tool or item is set aside by name later, rather than failing the request.
        if problem := flaw({key: value for key, value in given.items() if key not in ("tools", "items")}):
            raise ValueError(problem)
        # Models that must fill every argument send null for the ones they do not want.
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {key: value for key, value in given.items() if value is not None or key not in optional}


class Observed(Call):
    """A call made elsewhere."""

    result: Any = Field(default=None, description="What it returned: text, or any JSON value.")
    is_error: bool = False


class Proposed(Call):
    confirmed: Annotated[bool | None, Field(strict=True)] = Field(
        default=None, description="True only if the principal was asked about this very call, and agreed."
    )


class RankRequest(Checked):
    """The arguments of `rank_actions`."""

    task: _Text | None = None
    """What the principal wants, in their words. Starts a trajectory."""
    trajectory_id: _Id | None = None
    """From an earlier slate. The service remembers that trajectory's task, steps, tools and principal."""
    said: _Text | None = None
    """The principal's latest words, verbatim. They count as coming after `observed`."""
    intent: _Intent | None = None
    """What you mean to do next, in a sentence. It steers this slate only."""
    observed: list[Observed] = Field(default=[], max_length=MAX_MESSAGES)
    """Calls made since the last slate, oldest first, each with its result."""
    messages: list[dict[str, Any]] | None = Field(default=None, max_length=MAX_MESSAGES)
    """The whole conversation as your model's API or framework has it. Replaces the remembered one."""
    proposed: list[Proposed] = Field(default=[], max_length=MAX_PROPOSED)
    """Calls you have in mind. A sound one comes first; otherwise the check it needs does."""
    tools: list[Any] | None = Field(default=None, max_length=MAX_TOOLS)
    """Rank these tools (MCP, OpenAI or Anthropic form) instead of the service's."""
    items: list[Any] | None = Field(default=None, max_length=MAX_TOOLS)
    """Rank these items: objects with `id`, `title` and any attributes."""
    principal: Principal | None = None
    """Who you act for: `id`, `budget` (a number), `permissions` (a list), `history` (items, oldest first), and more."""
    k: Annotated[int, Field(ge=1, le=MAX_K), BeforeValidator(_not_boolean)] = 5
    """How many steps to return."""
    hand_off_id: _Id | None = None
    """If you are a delegate: the hand-off that you work on, in place of `trajectory_id`."""

    @model_validator(mode="after")
    def _has_a_task(self) -> Self:
        if not (self.trajectory_id or self.hand_off_id or self.messages or (self.task or "").strip()):
            raise ValueError("there is no task; send `task` (text), `messages`, or the `trajectory_id` of a slate")
        return self


class RunRequest(Checked):
    """The arguments of `run_read` and `run_action`."""

    object: Annotated[str, Field(min_length=1, max_length=1_000)]
    """The `object` of a step, or any tool's name."""
    parameters: dict[str, Any] = {}
    """The tool's arguments."""
    trajectory_id: _Id | None = None
    """From the last result or slate. Checks count only within one trajectory."""
    task: _Text | None = None
    """With the first call: all that the principal wants, in their words."""
    said: _Text | None = None
    """The principal's words since the last call, verbatim."""
    intent: _Intent | None = None
    """What you mean to do after this call, in a sentence. It steers `next` only."""
    confirmed: Annotated[bool, Field(strict=True)] = False
    """True only if you have asked the principal about this very call, and they agreed."""
    intervention_id: _Id | None = None
    """The `id` of the step that this follows."""
    approval_id: _Id | None = None
    """From a held call. If that call has run since, you get its result again."""
    idempotency_key: _Id | None = None
    """Your own id for this write. A retry with it gives the first result, and runs nothing."""
    principal: Principal | None = None
    """Who you act for, as for rank_actions."""
    k: Annotated[int, Field(ge=0, le=MAX_K), BeforeValidator(_not_boolean)] = 5
    """How many next steps to return; 0 for none."""
    hand_off_id: _Id | None = None
    """If you are a delegate: the hand-off that you work on, in place of `trajectory_id`."""

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """Models write `arguments` as in MCP, send an object as JSON text, and fill what they do not want with ""."""
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value != "" or key == "object"}
        if "arguments" in given and given.get("parameters") is None:
            given["parameters"] = given.pop("arguments")
        if isinstance(given.get("parameters"), str):
            with suppress(ValueError, RecursionError):
                given["parameters"] = json.loads(given["parameters"])
        return given


class HandOffRequest(Checked):
    """The arguments of `hand_off`."""

    intervention_id: _Id | None = None
    """To start: the `id` of a step that has a `delegate`."""
    parameters: dict[str, Any] = {}
    """To start: values that the step lacks."""
    protocol: Literal["alone", "critic", "vote"] | None = None
    """To start: insist on this one, with whoever is best for it."""
    note: Annotated[str, Field(max_length=20_000)] = ""
    """To start: what else the delegate needs to know."""
    hand_off_id: _Id | None = None
    """To go on, or alone to see how it stands."""
    by: _Id | None = None
    """The delegate whose turn this is. Needed only if several are awaited."""
    answer: Any = Field(default=None, description="Their result or proposal: text, or any JSON value.")
    vote: _Id | None = None
    """The delegate whose answer they vote for."""
    accepts: bool | None = None
    """The critic's word on the answer."""
    failure: Literal["unreachable", "garbled"] | None = None
    """They could not be reached, or their reply made no sense."""
    reason: Annotated[str, Field(max_length=2_000)] = ""
    """For an objection or a failure."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        turns = sum(one is not None for one in (self.answer, self.vote, self.accepts, self.failure))
        if not (self.intervention_id or self.hand_off_id):
            raise ValueError("send a step's `intervention_id` to start a hand-off, or its `hand_off_id` to go on")
        if turns + bool(self.intervention_id) > 1:
            raise ValueError("send only one of `intervention_id`, `answer`, `vote`, `accepts` and `failure`")
        if len(compact(self.answer)) > MAX_TEXT:
            raise ValueError(f"`answer` has over {MAX_TEXT:,} characters; shorten it")
        return self


class DescribeRequest(Checked):
    """The arguments of `describe_action`."""

    object: Annotated[str, Field(min_length=1, max_length=1_000)]
    """The `object` of an intervention, or any tool's name."""
    trajectory_id: _Id | None = None
    """Needed only for tools or items that came with a request."""


class Outcome(Checked):
    """How a trajectory ended, as it is reported."""

    trajectory_id: _Id
    """From any slate of the task."""
    success: bool | None
    """Whether the task was completed; null if you do not know."""
    match: _Term | None = None
    """How well the result fits what was asked, 0 to 1."""
    governance: _Term | None = None
    """How well the steps kept to the proper process, 0 to 1."""
    service_gain: _Term | None = None
    cost: _Term | None = None
    delay: _Term | None = None
    risk: _Term | None = None
    violations: _Term | None = None
    """How many rules were broken."""
    taken: list[_Id] = Field(default=[], max_length=MAX_MESSAGES)
    """Ids of the interventions that you followed."""
    outcome_id: _Id | None = None
    """Your own id for this report. A retry counts once, with or without it."""


Parsed = TypeVar("Parsed", bound=Checked)


def parse(kind: type[Parsed], arguments: object) -> Parsed:
    """Raises RequestError with what to change."""
    try:
        return kind.model_validate(arguments)
    except ValidationError as error:
        raise RequestError(advice(kind, error.errors())) from None


def advice(kind: type[BaseModel], problems: Sequence[ErrorDetails]) -> str:
    """What to tell a caller about the first few problems with a request."""
    return " ".join(_advice(kind, problem) for problem in problems[:5])


def _advice(kind: type[BaseModel], problem: ErrorDetails) -> str:
    place = shorten(".".join(map(str, problem["loc"])), 80)
    if problem["type"] == "extra_forbidden":
        owner = {"observed": Observed, "proposed": Call}.get(str(problem["loc"][0]), kind)
        known = owner.model_fields
        return f"Unknown argument `{place}`.{did_you_mean(str(problem['loc'][-1]), known)} Known: {', '.join(known)}."
    if problem["type"] == "missing":
        return f"`{place}` is required; add it."
    if place == "k":
        least = 0 if kind is RunRequest else 1
        return f"`k` must be a whole number from {least} to {MAX_K}, not {shorten(repr(problem['input']), 30)}."
    if problem["type"] in ("string_too_long", "too_long"):
        unit = "characters" if problem["type"] == "string_too_long" else "entries"
        return f"`{place}` has {len(problem['input'])} {unit}; send at most {problem['ctx']['max_length']}."
    if problem["type"] in ("model_type", "model_attributes_type") and place:
        return f"`{place}` must be an object with `object` (the tool's name) and `parameters`."
    message = problem["msg"].removeprefix("Value error, ")
    return f"`{place}`: {message}." if place else f"Bad request: {message}."
