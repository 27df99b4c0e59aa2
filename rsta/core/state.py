"""What has happened in a trajectory so far."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rsta.core.authority import LOCAL
from rsta.core.locks import cached_property
from rsta.core.values import Json, JsonObject, compact, digest, flaw

Speaker: TypeAlias = Literal["principal", "agent", "system"]

_ERROR_TEXT = re.compile(r"\s*(error\b|exception\b|failed\b|traceback\b|\w+error:)", re.IGNORECASE)


def names_dry_run(parameter: str) -> bool:
    """A guess, for ranking and for refusing a call. It exempts none."""
    return parameter.lower() == "preview" or only_means_dry_run(parameter)


def only_means_dry_run(parameter: str) -> bool:
    """The flags that a `sandbox` rule stands for. Not `preview`, which also shows the links in a real message."""
    return re.sub("[-_]", "", parameter.lower()) in ("dryrun", "simulate", "validateonly", "checkonly")


class _Stored:
    """Events are equal when their stored text is, which lets them key caches and be logged once."""

    def as_json(self) -> JsonObject:
        raise NotImplementedError

    @cached_property
    def body(self) -> str:
        return compact(self.as_json())

    @cached_property
    def key(self) -> str:
        return digest(self.body)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Stored) and self.key == other.key


@dataclass(frozen=True, eq=False)
class Utterance(_Stored):
    """Something that was said in a trajectory, and who said it."""

    speaker: Speaker
    text: str

    def as_json(self) -> JsonObject:
        return {"speaker": self.speaker, "text": self.text}


@dataclass(frozen=True, eq=False)
class Step(_Stored):
    """A call that was made, with its result as it was reported (None if there is none yet)."""

    object: str
    parameters: JsonObject
    result: Json = None
    is_error: bool = False

    def as_json(self) -> JsonObject:
        return {"object": self.object, "parameters": self.parameters, "result": self.result, "is_error": self.is_error}

    @cached_property
    def content(self) -> Json:
        """The result, parsed if it is JSON text."""
        if isinstance(self.result, str) and self.result.lstrip()[:1] in ("{", "["):
            try:
                parsed = json.loads(self.result)
            except (ValueError, RecursionError):
                return self.result
            return self.result if flaw(parsed) else parsed
        return self.result

    @property
    def is_dry_run(self) -> bool:
        return any(value is True and names_dry_run(name) for name, value in self.parameters.items())

    @cached_property
    def failed(self) -> bool:
        content = self.content
        if isinstance(content, dict):
            return self.is_error or bool(content.get("error"))
        return self.is_error or (isinstance(content, str) and bool(_ERROR_TEXT.match(content)))


Event: TypeAlias = Utterance | Step


def event_from_json(stored: JsonObject) -> Event:
    """An utterance or a step, from the form in which it is stored."""
    return Utterance(**stored) if "speaker" in stored else Step(**stored)


@dataclass(frozen=True, slots=True)
class Question:
    """A call that a slate asked about, and how many events had happened by then."""

    object: str
    parameters: JsonObject
    position: int
    values: Sequence[str] = ()
    """The parameters that it asked for. With none, it asked for a yes."""


@dataclass(frozen=True)
class State:
    """A trajectory's words and calls up to one moment, and its principal."""

    events: tuple[Event, ...]
    times: tuple[float, ...] = ()
    """When the service first heard of each event, in seconds since the epoch."""
    principal: JsonObject = field(default_factory=dict)
    questions: tuple[Question, ...] = ()
    now: float = 0.0
    agreed: tuple[Step, ...] = ()
    """Calls to which, the agent says, the principal has said yes. It holds for one slate, and is not stored."""

    @cached_property
    def said(self) -> list[tuple[int, Utterance]]:
        """The principal's utterances, with their positions."""
        return [(at, e) for at, e in enumerate(self.events) if isinstance(e, Utterance) and e.speaker == "principal"]

    def without_dry_runs(self, also: Callable[[Step], bool] = lambda step: False) -> "State":
        """For judging what is left to do: a dry run has done nothing."""
        events = tuple(e for e in self.events if not (isinstance(e, Step) and (e.is_dry_run or also(e))))
        return self if len(events) == len(self.events) else State(events, principal=self.principal)

    def recent_turns(self, count: int) -> list[tuple[int, Utterance]]:
        """The task and the latest of `said`."""
        return self.said if len(self.said) <= count else [self.said[0], *self.said[1 - count :]]

    @cached_property
    def steps(self) -> list[tuple[int, Step]]:
        return [(at, e) for at, e in enumerate(self.events) if isinstance(e, Step)]

    @cached_property
    def latest_words(self) -> str:
        return self.said[-1][1].text if self.said else ""

    @cached_property
    def steps_this_turn(self) -> list[Step]:
        """Calls made since the principal last spoke."""
        spoke = self.said[-1][0] if self.said else -1
        return [step for at, step in self.steps if at > spoke]

    @cached_property
    def agent_words(self) -> str:
        """What the agent said since the principal's last turn but one: the prompt to the latest words, and after."""
        start = self.said[-2][0] if len(self.said) > 1 else -1
        return "\n".join(e.text for e in self.events[start + 1 :] if isinstance(e, Utterance) and e.speaker == "agent")


@dataclass(frozen=True)
class Trajectory:
    """What the service remembers between two slates."""

    id: str
    revision: int = 0
    """How often it has been written."""
    task: str = ""
    state: State = State(())
    offered: str | None = None
    """The content hash of the tools and items that came with a request, if any did."""
    caller_id: str = LOCAL
    calls: tuple[int, ...] = ()
    """The gateway's calls that are already among the events."""
    learned: int = 0
    """How many events the principal's memory has drawn on. What they then delete must not come back."""
