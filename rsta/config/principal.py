"""The principal's side: the shield, memory, explanations, and the chat model that they may use."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from rsta.config.gateway import Address
from rsta.config.rules import Names, Seconds, Section


def _scope(given: object) -> object:
    return {True: "all", False: "off", "on": "all"}.get(given, given) if isinstance(given, bool | str) else given


def scoped(given: object) -> object:
    """`shield: all` is short for its `scope`."""
    return {"scope": given} if isinstance(given, bool | str) else given


def switched(given: object) -> object:
    """`memory: on` is short for a section with its defaults."""
    return {"on": {}, "true": {}, "off": None, "false": None}.get(str(given).lower(), given)


class Knowledge(Section):
    """The reference tool that the shield may look things up in, and the parameter that takes the query."""

    tool: str = Field(min_length=1)
    """A read-only tool of one of your servers."""
    parameter: str = "query"
    """Its parameter for the query."""


class ShieldSettings(Section):
    """The `shield:` section: which items are reranked for the principal."""

    scope: Annotated[Literal["off", "brought", "all"], BeforeValidator(_scope)] = "brought"
    """`brought` is the items that come with a request. `all` adds the service's own, and those in results."""
    knowledge: Knowledge | None = None
    """A tool that is asked about what is wanted. Entries that its answer names rise."""


class MemorySettings(Section):
    """The `memory:` section: what is remembered of a principal, and for how long."""

    answers: Names | None = None
    """Globs of the parameters whose answers last. Default: fixed choices, sizes and contact details."""
    lasts: Seconds = 180 * 86_400
    """After this an answer is asked for again."""
    fragments: int = Field(default=2, ge=0)
    """The successes after which a sequence of steps is offered as one. 0 for never."""


class Explanations(Section):
    """The `explanations:` section: how many steps get a sentence for the principal, and in what words."""

    first: int = Field(default=1, ge=1, le=10)
    """How many steps of a slate get one."""
    length: int = Field(default=200, ge=20, le=2_000)
    """The most characters that it may have."""
    banned: Names | None = None
    """Phrases that it may not hold."""


class Rerank(Section):
    first: int = Field(default=8, ge=1, le=30)
    """How many steps the model may reorder and fill."""
    deadline: Seconds = Field(default=3, gt=0, le=60)
    """How long a slate waits for the model, in all."""


class Llm(Section):
    """The `llm:` section: the chat model, and how to reach it."""

    url: Address = Field(repr=False)
    """The base of an OpenAI-compatible endpoint. It may have a query, such as Azure's `?api-version=`."""
    model: str = Field(min_length=1)
    """The model's name there."""
    key: str = Field(default="", repr=False)
    """The API key, if it needs one."""
    timeout: Seconds = Field(default=10, gt=0)
    """How long to wait for an answer."""
    retries: int = Field(default=1, ge=0, le=5)
    """How often a failed request is repeated."""
    rerank: Annotated[Rerank | None, BeforeValidator(switched)] = None
    """Lets the model reorder and fill the head of each slate. `on` takes the defaults."""
