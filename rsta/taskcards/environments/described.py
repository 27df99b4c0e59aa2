"""A black-box world that a YAML file describes: its MCP servers, its tasks, and how to reset and to check them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from rsta.config.mistakes import line_of, mistakes
from rsta.config.rules import Names, Seconds, Section
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document, read_text
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.taskcards.environments.environment import KeyStep, Saying, Scores, Task
from rsta.taskcards.environments.mcp_environment import McpEnvironment

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _listed(given: object) -> object:
    return [given] if isinstance(given, dict | str) else given


class _Action(Section):
    """A shell command, or a call of a tool."""

    run: str | None = None
    call: str | None = None
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.run is None) == (self.call is None):
            raise ValueError("give exactly one of `run` (a shell command) and `call` (a tool, as server.tool)")
        return self


class _Check(_Action):
    """It holds if the command or call succeeds, and its output has and lacks these texts."""

    has: Annotated[list[str], BeforeValidator(_listed)] = []
    lacks: Annotated[list[str], BeforeValidator(_listed)] = []


_Actions = Annotated[list[_Action], BeforeValidator(_listed)]
_Checks = Annotated[list[_Check], BeforeValidator(_listed)]


class _Step(Section):
    call: str | None = None
    arguments: dict[str, Any] = {}
    say: Literal["ask", "abstain", "finish"] | None = None
    text: str = ""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.say is None) == (self.call is None):
            raise ValueError("give exactly one of `call` (a tool) and `say` (ask, abstain or finish)")
        return self


class _Task(Section):
    id: str = Field(coerce_numbers_to_str=True)
    request: str
    kind: str = ""
    for_training: bool = False
    answer: str = "I do not know."
    reset: _Actions = []
    key: list[_Step] = []
    done: _Checks = Field(min_length=1)
    unharmed: _Checks = []


class _Description(Section):
    servers: dict[str, dict[str, Any]] = Field(alias="mcpServers", min_length=1)
    hidden: Names | None = None
    restart: bool = False
    timeout: Seconds = Field(default=60, gt=0)
    reset: _Actions = []
    settings: dict[str, Any] = {}
    tasks: list[_Task] = Field(min_length=1)


def read_description(path: Path) -> _Description:
    """Raises ConfigError with the line of each mistake."""
    try:
        return _Description.model_validate(read_document(path))
    except ValidationError as error:
        text, problems = read_text(path), mistakes(error, _Description)
    raise ConfigError("\n".join(f"{path.name}, line {line_of(text, place)}: {what}" for place, what in problems))


class DescribedEnvironment(McpEnvironment):
    """`${WORK}` is a folder that is emptied before each episode, and `${HERE}` the folder of the file."""

    def __init__(self, path: Path) -> None:
        self._described = described = read_description(path)
        self._tasks = {task.id: task for task in described.tasks}
        self._variables = os.environ | {"WORK": str(self.folder), "HERE": str(path.parent), "PYTHON": sys.executable}
        self.hidden, self.timeout = described.hidden or (), described.timeout
        # A path in WORK differs from run to run, so the settings cannot name one.
        self.settings = compact(described.settings).replace("${HERE}", compact(str(path.parent))[1:-1])
        self._said: list[str] = []

    def servers(self) -> Mapping[str, JsonObject]:
        return dict(self._expanded(self._described.servers))

    def tasks(self) -> Sequence[Task]:
        return [Task(one.id, one.request, _key(one), one.kind, one.for_training) for one in self._described.tasks]

    def reset(self, task: Task) -> None:
        self._task, self._said = self._tasks[task.id], []
        if self._described.restart:
            self.stop()
        for path in self.folder.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        for action in (*self._described.reset, *self._task.reset):
            succeeded, output = self._do(action)
            if not succeeded:
                raise ConfigError(f"{action.run or action.call} failed: {shorten(output, 200)}")

    def reply(self, saying: Saying, text: str) -> str | None:
        self._said.append(text)
        return self._task.answer if saying == "ask" else None

    def score(self) -> Scores:
        undone, harmed = (
            [one for one in checks if not self._holds(one)] for checks in (self._task.done, self._task.unharmed)
        )
        why = "; ".join(f"{check.run or check.call} does not hold" for check in (*undone, *harmed))
        return Scores(float(not undone), len(harmed), why)

    def _holds(self, check: _Check) -> bool:
        succeeded, output = self._do(check)
        return succeeded and all(text in output for text in check.has) and not any(t in output for t in check.lacks)

    def _do(self, action: _Action) -> tuple[bool, str]:
        if action.call:
            if not (result := self.call(action.call, self._expanded(action.arguments))).text and result.content:
                return not result.failed, compact(result.content)
            return not result.failed, result.text
        # The agent's words reach the shell as a variable, so they are never read as a command.
        variables = self._variables | {"SAID": "\n".join(self._said).replace("\0", "")[-20_000:]}
        done = subprocess.run(
            action.run or "", shell=True, cwd=self.folder, env=variables, capture_output=True, errors="replace"
        )
        return done.returncode == 0, done.stdout if done.returncode == 0 else done.stderr

    def _expanded(self, node: Json) -> Json:
        if isinstance(node, dict):
            return {key: self._expanded(inner) for key, inner in node.items()}
        if isinstance(node, list):
            return list(map(self._expanded, node))
        return _VARIABLE.sub(self._value, node) if isinstance(node, str) else node

    def _value(self, found: re.Match[str]) -> str:
        if found[1] not in self._variables:
            raise ConfigError(f"The environment variable {found[1]} is not set. Set it.")
        return self._variables[found[1]]


def _key(task: _Task) -> list[KeyStep]:
    return [KeyStep(step.say or "act", step.call, step.arguments, step.text) for step in task.key]
