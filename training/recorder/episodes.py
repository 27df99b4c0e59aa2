"""One task as it is played: the moves that are committed, and the run that is recorded from them."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from training.recorder.services import CACHE, Instance, Service

RUNS = CACHE / "runs"
_NO_ANSWER = "I don't know any more than that. Use your judgement."
_ID = re.compile(r"(?<![\w-])(?=[\w-]{0,80}\d)[\w-]{6,80}(?![\w-])")


class Task(BaseModel):
    """A line of `tasks.jsonl`."""

    model_config = ConfigDict(extra="forbid")

    id: str
    task: str
    answer: str | None = None
    """What the principal says if the agent asks."""
    then: list[str] = []
    """What the principal says after each of the agent's replies."""
    kind: str = ""


class Move(BaseModel):
    """One turn of the agent: a call, a question, a reply or a refusal."""

    model_config = ConfigDict(extra="forbid")

    task: str
    say: str | None = None
    tool: str | None = None
    args: dict[str, Any] = {}
    ask: str | None = None
    reply: str | None = None
    refuse: str | None = None
    success: bool = True
    """With the last reply: the player's own verdict on the task."""
    ids: dict[str, tuple[int, int]] = {}
    """For each id among the arguments, the result that showed it and its place among that result's ids."""


@dataclass
class Episode:
    task: Task
    messages: list[dict[str, Any]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    success: bool | None = None
    """None until the task has ended."""

    def __post_init__(self) -> None:
        self._answer, self._then = self.task.answer, list(self.task.then)
        self.messages.append({"role": "user", "content": self.task.task})

    def play(self, move: Move, instance: Instance) -> str:
        """Makes the move, and gives what the agent gets to see of its effect."""
        if move.tool:
            return self._call(move.tool, move, instance)
        kind = "ask" if move.ask else "refuse" if move.refuse else "reply"
        self.messages.append({"role": "assistant", "content": move.ask or move.refuse or move.reply, "move": kind})
        if move.ask and (self._answer or not self._then):
            said, self._answer = self._answer or _NO_ANSWER, None
        elif self._then:
            said = self._then.pop(0)
        else:
            self.success = move.success
            return "ended"
        self.messages.append({"role": "user", "content": said})
        return f"USER: {said}"

    def _call(self, tool: str, move: Move, instance: Instance) -> str:
        text, failed = instance.call(tool, move.args)
        id = f"call_{len(self.results)}"
        call = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(move.args)}}
        self.messages.append({"role": "assistant", "content": move.say, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": id, "content": text, "is_error": failed})
        self.results.append(text)
        return f"{'FAILED: ' if failed else ''}{text}"

    def with_id_places(self, move: Move) -> Move:
        """Notes where the move's ids came from, since a server may make up other ones next time."""
        used = set(_ID.findall(json.dumps(move.args)))
        shown = ((id, (n, at)) for n, result in enumerate(self.results) for at, id in enumerate(_ID.findall(result)))
        return move.model_copy(update={"ids": {id: place for id, place in shown if id in used}})

    def with_present_ids(self, move: Move) -> Move:
        """Replaces each id that this recording has not shown by the one that stands in its place."""
        text = json.dumps(move.args)
        for id, (number, at) in move.ids.items():
            present = _ID.findall(self.results[number])
            if id not in present and at < len(present):
                text = text.replace(id, present[at])
        return move.model_copy(update={"args": json.loads(text)})

    def as_run(self, service: Service, tools: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "id": f"{service.name}/{self.task.id}",
            "task_id": f"{service.name}/{self.task.id}",
            "service": service.name,
            "kind": self.task.kind,
            "agent": "model",
            "tools": tools,
            "messages": self.messages,
            "outcome": {"success": self.success},
        }


def tasks_of(service: Service) -> list[Task]:
    return [Task.model_validate_json(line) for line in _lines(service.folder / "tasks.jsonl")]


def moves_of(service: Service) -> list[Move]:
    """In the order in which they were made, across tasks."""
    return [Move.model_validate_json(line) for line in _lines(service.folder / "calls.jsonl")]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()] if path.exists() else []
