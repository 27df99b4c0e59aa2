"""The runs format, into which every other format is turned."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from rsta.core.errors import RequestError
from rsta.core.requests import MAX_MESSAGES, MAX_TOOLS, Outcome, Principal, advice, parse
from rsta.core.slates import Call
from rsta.core.values import Json, JsonObject, canonical, digest, flaw

MAX_INVENTORY = 200
_TERMS = Outcome.model_fields.keys() - {"trajectory_id", "taken", "outcome_id"}


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value or None


_Name = Annotated[str | None, BeforeValidator(_as_text)]
_Chance = Annotated[float, Field(ge=0, le=1, strict=True)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class RecordedCandidate(_Part):
    """A call that the recorded agent could have made."""

    object: Annotated[str, Field(min_length=1)]
    parameters: dict[str, Any] = {}
    signals: dict[str, Any] = {}
    propensity: _Chance | None = None

    @property
    def call(self) -> Call:
        return Call(object=self.object, parameters=self.parameters)


class Given(_Part):
    """What was recorded beside one call. `signals` and `propensity` are those of the call that was made."""

    signals: dict[str, Any] = {}
    propensity: Annotated[_Chance, Field(gt=0)] | None = None
    inventory: list[RecordedCandidate] | None = Field(default=None, min_length=1, max_length=MAX_INVENTORY)


class RecordedRun(BaseModel):
    """One checked run in the runs format."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    id: _Name = None
    task_id: _Name = None
    started_at: datetime | None = None
    messages: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_MESSAGES)
    tools: list[Any] | None = Field(default=None, max_length=MAX_TOOLS)
    items: list[Any] | None = Field(default=None, max_length=MAX_TOOLS)
    principal: Principal | None = None
    outcome: dict[str, Any] | None = None
    steps: list[Given | None] | None = None

    @model_validator(mode="after")
    def _plain_json(self) -> Self:
        given = [step and step.model_dump() for step in self.steps or ()]
        parts = {"id": self.id, "task_id": self.task_id, "messages": self.messages, "principal": self.principal}
        if problem := flaw(parts | {"steps": given}):
            raise ValueError(problem)
        return self

    @cached_property
    def trajectory_id(self) -> str:
        """Without the outcome, which may come later, and the tools, which may have been inferred."""
        return f"t_{digest(canonical([self.id, self.task_id, self.messages]))[:24]}"

    @property
    def time(self) -> float | None:
        at = self.started_at
        return None if at is None else (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()

    def ending(self) -> Outcome | None:
        """Other keys of `outcome` are the recorder's own, and are passed over."""
        terms = {name: value for name, value in (self.outcome or {}).items() if name in _TERMS and value is not None}
        if self.outcome and not self.outcome.keys() & _TERMS:
            raise RequestError("`outcome` has no `success`. Add it as true, false or null, or leave `outcome` out.")
        try:
            return parse(Outcome, {"trajectory_id": self.trajectory_id, "success": None, **terms}) if terms else None
        except RequestError as error:
            raise RequestError(f"In `outcome`: {str(error).removeprefix('Bad request: ')}") from None


@dataclass(frozen=True)
class UncheckedRun:
    """A run as a reader found it, not yet checked."""

    place: str
    run: JsonObject
    descriptions: dict[str, str] = field(default_factory=dict)
    """Of tools, by name, where it has no list of them."""


@dataclass(frozen=True)
class ImportProblem:
    """Something in a file that was left out."""

    place: str
    reason: str


def checked(run: Json) -> RecordedRun:
    """Raises RequestError with what to change."""
    try:
        return RecordedRun.model_validate(run)
    except ValidationError as error:
        problems = error.errors()
    if unknown := next((p["loc"] for p in problems if p["type"] == "extra_forbidden"), None):
        known = ", ".join((RecordedCandidate if "inventory" in unknown[:-1] else Given).model_fields)
        raise RequestError(f"`{'.'.join(map(str, unknown))}` is unknown. Use {known}.")
    if other := next((p["loc"] for p in problems if p["type"] == "model_type"), None):
        raise RequestError(f"`{'.'.join(map(str, other))}` must be an object.")
    raise RequestError(advice(RecordedRun, problems).removeprefix("Bad request: "))
