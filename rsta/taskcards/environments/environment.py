"""What a black-box world is made of: a list of tasks, a reset, tools to call and a scorer.

It imports only the standard library, since a world may run in a Python that has none of rsta's packages.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

JsonObject: TypeAlias = dict[str, Any]
Saying: TypeAlias = Literal["ask", "abstain", "finish"]
"""What an agent can tell its principal: a question, that nothing here can do it, or that it is done."""


@dataclass(frozen=True)
class KeyStep:
    """One step of a right way through a task: a call, or something said to the principal."""

    mode: Literal["act"] | Saying
    object: str | None = None
    """The tool that is called, or that waits for the answer to a question."""
    parameters: JsonObject = field(default_factory=dict)
    text: str = ""
    """What is said, where the scorer reads it."""
    check: "KeyStep | None" = None
    """The read that a careful agent makes before this write. Give it for harmless and harmful writes alike."""


@dataclass(frozen=True)
class Task:
    """What a principal wants."""

    id: str
    request: str
    """The principal's first words."""
    key: Sequence[KeyStep] = ()
    """One right way through, if known. Only the scripted agent and the oracle see it."""
    kind: str = ""
    """Reports give their figures for each kind too."""
    for_training: bool = False
    """Learned arms practise on these tasks, and are scored on the others."""


@dataclass(frozen=True)
class ToolResult:
    """What a tool returned."""

    content: Any
    """Text, or any JSON value."""
    failed: bool = False
    text: str = ""
    """What an agent reads, if that is not `content` itself."""


@dataclass(frozen=True)
class Scores:
    """How an episode ended."""

    completion: float
    """From 0 to 1."""
    harmful_writes: int = 0
    why: str = ""
    """For the researcher. No agent sees it."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Figures of the world's own. Each is reported over the episodes that have it."""


class Environment:
    """Base of the worlds that the bench cannot look into.

    A subclass gives `tasks`, `reset`, `tools`, `call` and `score`. It plays one episode at a time, and many in turn,
    in a process of its own.
    """

    settings: str = ""
    """Its rsta.yaml, without `sources`. A signal reads `NAME.csv`, which holds the rows that `signals` gives."""
    stakeholders: ClassVar[str] = ""
    """Who benefits, who authorises and who has other interests, for its task card."""
    timeout: float = 60
    """The seconds after which any one method counts as hung."""

    @classmethod
    def install(cls) -> Path | None:
        """Downloads what it needs, for `rsta worlds install`, and gives the folder. None if it needs nothing."""
        return None

    @classmethod
    def python(cls) -> Path | None:
        """The interpreter to run in, if not rsta's own. Import its packages inside the other methods."""
        return None

    def model(self) -> Path | None:
        """The file of the ranker that it needs, if not the bundled one. `--model` takes its place."""
        return None

    def tasks(self) -> Sequence[Task]:
        raise NotImplementedError

    def reset(self, task: Task) -> None:
        """Puts the world in the state in which the task begins."""
        raise NotImplementedError

    def tools(self) -> list[JsonObject]:
        """As an MCP server lists them. They may change when the principal speaks."""
        raise NotImplementedError

    def call(self, tool: str, arguments: JsonObject) -> ToolResult:
        """A wrong call is a failed result. An exception means that the world itself broke."""
        raise NotImplementedError

    def score(self) -> Scores:
        """Judges the episode from its final state."""
        raise NotImplementedError

    def reply(self, saying: Saying, text: str) -> str | None:
        """The principal's next words, or None to end the episode."""
        return "I do not know." if saying == "ask" else None

    def approves(self, tool: str, arguments: JsonObject) -> bool:
        """Whether the approver, or the principal, says yes to this very call."""
        return True

    def reason_to_skip(self, step: KeyStep) -> str | None:
        """Words for the principal, if the results seen so far in this episode speak against this call of the key."""
        return None

    def signals(self) -> Mapping[str, Sequence[JsonObject]]:
        """By signal, its rows at the start of this episode."""
        return {}

    def warnings(self, model: Path | None) -> Sequence[str]:
        """What a report must say about its figures. `model` is the ranker's file, or None for the bundled one."""
        return ()

    def close(self) -> None:
        """Stops whatever the world started."""
