"""Who else can do a step, and which settings `rsta optimize` may change."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from rsta.config.rules import Names, Seconds, Section, tool_pattern
from rsta.config.upstreams import Address, Texts
from rsta.core.hand_offs import LEAD
from rsta.core.utility import Costs

_TEXTS = re.compile(r"(?:descriptions|questions)\..+|delegates\.[\w-]+\.prompt")
_NUMBERS = re.compile(rf"k|costs\.(?:{'|'.join(Costs.model_fields)})|delegates\.[\w-]+\.settings\.[\w-]+")


def _name(given: str) -> str:
    if given == LEAD or not re.fullmatch(r"[\w-]{1,60}", given):
        raise ValueError(f"name a delegate with letters, digits, - and _; `{LEAD}` is the calling agent")
    return given


DelegateName: TypeAlias = Annotated[str, AfterValidator(_name)]


class Member(Section):
    """One entry under `delegates:`: who it is, what it can do and what it costs."""

    kind: Literal["agent", "person", "model", "verifier"] = "agent"
    """A verifier only criticises and runs checks. The others are ranked alike."""
    skills: Names | None = None
    """Globs of the tools that it may use. Default: the ids and tags of its card's skills."""
    cost: float = Field(default=0.02, ge=0)
    """Of taking part, as a share of one completed task."""
    capacity: int | None = Field(default=None, ge=1)
    """How many hand-offs it can have open. A full delegate is not offered. Default: no limit."""
    hears_from: Names = [LEAD]
    """Who may give it work. `lead` is the calling agent."""
    timeout: Seconds = Field(default=600, gt=0)
    """After this an open hand-off counts as unreachable."""
    prompt: str = Field(default="", max_length=20_000)
    """A text for its brief."""
    settings: dict[str, int | float] = {}
    """Numbers for its brief."""
    card: str | None = Field(default=None, repr=False)
    """The address or file of its A2A agent card."""
    url: Address | None = Field(default=None, repr=False)
    """Its A2A endpoint."""
    headers: Texts = Field(default={}, repr=False)
    """Its credentials there."""
    caller: str | None = None
    """Its own token, as `key:NAME` or `jwt:SUBJECT`. Default: it shares the lead's."""

    @model_validator(mode="after")
    def _can_do_something(self) -> Self:
        if not (self.skills or self.card):
            raise ValueError("a delegate needs `skills`, the tools that it may use, or an A2A `card` that names them")
        if self.caller is not None and not self.caller.startswith(("key:", "jwt:")):
            raise ValueError("write `caller` as key:NAME, for one of `rsta keys`, or as jwt:SUBJECT")
        return self

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return tool_pattern(self.skills or [""])

    def can(self, tool: str) -> bool:
        return bool(self._pattern.match(tool))


Span: TypeAlias = tuple[int, int] | tuple[float, float] | Literal["text"]


def _spans(given: object) -> dict[str, Span]:
    if not isinstance(given, dict) or not given:
        raise ValueError("give each setting with its range, as in {k: [1, 10], questions.size: text}")
    for path, span in given.items():
        if _TEXTS.fullmatch(str(path)):
            if span != "text":
                raise ValueError(f"{path} is a text, so write `{path}: text`")
        elif not _NUMBERS.fullmatch(str(path)):
            raise ValueError(
                f"{path} cannot be tuned. Only k, costs, descriptions, questions and a delegate's prompt and settings "
                "can; never a rule, a risk or a weight"
            )
        elif not (isinstance(span, list) and len(span) == 2 and all(type(end) in (int, float) for end in span)):
            raise ValueError(f"give {path} a range, as in [1, 10] for whole numbers or [0.0, 0.5]")
        elif not 0 <= span[0] < span[1] < 1e9:
            raise ValueError(f"the range of {path} must rise, from 0 or more")
    return {path: span if span == "text" else tuple(span) for path, span in given.items()}


Spans: TypeAlias = Annotated[dict[str, Span], PlainValidator(_spans)]
