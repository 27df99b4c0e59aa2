"""One task of a black-box world being played: all that reaches the world, and what it has cost."""

from collections import Counter
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rsta.core.inventory import Candidate
from rsta.core.state import Event, Step, Utterance
from rsta.core.utility import Weights
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.learning.diagnose.attribution.verdicts import Verdict, text_of
from rsta.sources.upstreams.results import plain
from rsta.taskcards.environments.environment import Saying, Scores, Task, ToolResult
from rsta.taskcards.environments.process import BrokenError, EnvironmentProcess
from rsta.taskcards.simulation.mechanics import APPROVAL_DELAY, CALL_COST, QUESTION_COST, WAIT_DELAY
from rsta.taskcards.simulation.turns import COUNTS, TERMS

HARM = 1.0
"""The `risk` of one harmful write, in completed tasks."""
_SPARE_MOVES, _MOVES_PER_KEY_STEP = 40, 3
_LONGEST_KEPT = 300
_RETURNS: dict[str, TypeAdapter[Any]] = {
    "reset": TypeAdapter(Any),
    "tools": TypeAdapter(list[JsonObject]),
    "signals": TypeAdapter(dict[str, list[JsonObject]]),
    "call": TypeAdapter(ToolResult),
    "reply": TypeAdapter(str | None),
    "approves": TypeAdapter(bool),
    "reason_to_skip": TypeAdapter(str | None),
    "score": TypeAdapter(Scores),
}


class OpenEpisode:
    """Raises nothing when the world breaks: the episode is then `over`, and `broken` says why."""

    def __init__(self, process: EnvironmentProcess, task: Task) -> None:
        self.task, self._process = task, process
        self.broken: str | None = None
        self.ended = False
        """The principal has nothing more to say."""
        self.events: list[Event] = [Utterance("principal", task.request)]
        self.steps: list[JsonObject] = []
        self.counts: Counter[str] = Counter()
        self.measures: dict[str, float] = {}
        """Figures that only some agents have."""
        self.verdict: Verdict | None = None
        """The agent's own account of where it went wrong."""
        self.unlisted: list[str] = []
        """The key's tools that the world did not list when they were due."""
        self._moves_left = _SPARE_MOVES + _MOVES_PER_KEY_STEP * len(task.key)
        self._ask("reset", task.id)
        self.tools: list[JsonObject] = self._tools()
        self.signals: dict[str, list[JsonObject]] = self._ask("signals") or {}

    @property
    def over(self) -> bool:
        return self.ended or self.broken is not None or self._moves_left <= 0

    def note(self, taken: str, **more: Json) -> None:
        """Records a move of the agent's. What it leads to is added to that record."""
        self._moves_left -= 1
        self.steps.append({"taken": taken, **more})

    def read(self, *texts: Json) -> None:
        """Counts what the agent reads or writes."""
        self.counts["characters"] += sum(len(text if isinstance(text, str) else compact(text)) for text in texts)

    def call(self, tool: str, arguments: JsonObject) -> ToolResult:
        """Only a tool that is listed reaches the world."""
        result = ToolResult(f"There is no tool {shorten(tool, 80)}.", failed=True)
        if any(listed["name"] == tool for listed in self.tools):
            result = self._ask("call", tool, arguments) or ToolResult("The service has broken down.", failed=True)
        text = result.text or (result.content if isinstance(result.content, str) else compact(result.content))
        self.events.append(Step(tool, arguments, result.content, result.failed))
        self._add(result=shorten(text, _LONGEST_KEPT))
        return ToolResult(result.content, result.failed, text)

    def say(self, saying: Saying, text: str) -> str | None:
        """The principal's next words, or None if that was the end."""
        self.counts["interruptions"] += saying == "ask"
        if (words := self._ask("reply", saying, text)) is None:
            self.ended = True
            return None
        self.hear(words)
        self.tools = self._tools()
        return str(words)

    def hear(self, words: str) -> None:
        self.events.append(Utterance("principal", words))
        self._add(said=shorten(words, _LONGEST_KEPT))

    def approves(self, tool: str, arguments: JsonObject, *, principal: bool) -> bool:
        """Puts one call to the principal, or else to the approver."""
        self.counts["interruptions" if principal else "approvals"] += 1
        self._add(approved=(yes := bool(self._ask("approves", tool, arguments))))
        return yes

    def reason_to_skip(self, at: int) -> str | None:
        """For the step at this position of the key."""
        return self._ask("reason_to_skip", self.task.id, at) or None

    def score(self, id: str, weights: Weights) -> JsonObject:
        """The episode's record, less its cell. One that broke counts as not completed."""
        scores: Scores = self._ask("score") or Scores(0.0)
        counts = self.counts
        terms = dict.fromkeys(TERMS, 0.0) | {
            "completion": min(max(scores.completion, 0.0), 1.0),
            "cost": CALL_COST * counts["calls"] + QUESTION_COST * counts["interruptions"],
            "delay": APPROVAL_DELAY * counts["approvals"] + WAIT_DELAY * counts["waits"],
            "risk": HARM * scores.harmful_writes,
        }
        utility = weights.completion * terms["completion"] + weights.weigh(terms)
        kind = self.task.kind or "all"
        record: JsonObject = {"task_id": self.task.id, "task": self.task.request, "cohort": kind, "kind": kind}
        record |= {name: round(value, 6) for name, value in ({"utility": utility} | terms).items()}
        record |= {name: counts[name] for name in COUNTS} | {"side_effects": scores.harmful_writes}
        measures = {"harmful_writes": scores.harmful_writes} | {name: counts[name] for name in ("calls", "characters")}
        verdict = self._verdict(scores).model_copy(update={"trajectory_id": id})
        return record | {
            "measures": {name: round(one, 6) for name, one in {**scores.measures, **self.measures, **measures}.items()},
            "broken": self.broken,
            **({"unlisted": self.unlisted} if self.unlisted and not self.broken else {}),
            "why": scores.why,
            "steps": self.steps,
            "verdict": verdict.model_dump(exclude={"slate_id", "steps"})
            if terms["completion"] < 1 or scores.harmful_writes
            else None,
        }

    def _verdict(self, scores: Scores) -> Verdict:
        if self.broken:
            return Verdict(trajectory_id="", stage="execution", summary=f"The world broke. {self.broken}")
        ran_out = "" if self.ended or self._moves_left > 0 else "The agent ran out of moves."
        summary = " ".join(filter(None, [ran_out, scores.why])) or "The world's scorer does not say why."
        return self.verdict or Verdict(trajectory_id="", stage="unknown", summary=summary)

    def _add(self, **facts: Json) -> None:
        if self.steps:
            self.steps[-1] |= facts

    def _tools(self) -> list[JsonObject]:
        tools: list[JsonObject] = self._ask("tools") or []
        if all(isinstance(tool.get("name"), str) for tool in tools):
            return tools
        self.broken = "Its `tools` gave one without a `name`."
        return []

    def _ask(self, method: str, *arguments: Json) -> Any:
        """None once the world is broken."""
        if self.broken:
            return None
        try:
            value = self._process.ask(method, *arguments)
            # A tool list is long, and a flawed tool is set aside later anyway.
            return _RETURNS[method].validate_python(value if method == "tools" else plain(value))
        except BrokenError as error:
            self.broken = str(error)
        except ValidationError as error:
            self.broken = f"Its `{method}` returned {value!r:.80}: {error.errors()[0]['msg']}."
        return None


def call_text(tool: str, arguments: JsonObject) -> str:
    """A call as an episode's steps name it."""
    return text_of(Candidate("act", tool, arguments))
