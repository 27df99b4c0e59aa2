"""A black-box world that a YAML file describes: its MCP servers, its tasks, and how to reset and to check them."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from rsta.config.mistakes import Place, line_of, mistakes
from rsta.config.rules import Names, Seconds, Section
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.files.documents import read_document, read_text
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.taskcards.environments.environment import KeyStep, Saying, Scores, Task
from rsta.taskcards.environments.mcp_environment import McpEnvironment

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_ALLOW_OTHER_NAMES = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")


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
        problems = mistakes(error, _Description)
    raise ConfigError("\n".join(_with_lines(path, problems)))


def _with_lines(path: Path, problems: Sequence[tuple[Place, str]]) -> list[str]:
    text = read_text(path)
    return [f"{path.name}, line {line_of(text, place)}: {what}" for place, what in problems]


def _wrong_names(described: _Description, schemas: Mapping[str, JsonObject]) -> Iterator[tuple[Place, str]]:
    for at, glob in enumerate(described.hidden or ()):
        if not any(fnmatchcase(tool, glob) for tool in schemas):
            yield ("hidden", at), f"`hidden` has {glob}, which matches no tool.{_tool_meant(glob, schemas)}"
    lists: dict[Place, Sequence[_Action | _Step]] = {("reset",): described.reset}
    for at, task in enumerate(described.tasks):
        lists |= {("tasks", at, part): getattr(task, part) for part in ("reset", "key", "done", "unharmed")}
    for place, calls in lists.items():
        for at, one in enumerate(calls):
            if one.call is not None and one.call in schemas:
                yield from (((*place, at), what) for what in _wrong_arguments(one, schemas[one.call]))
            elif one.call is not None:
                yield (*place, at), f"there is no tool {one.call}.{_tool_meant(one.call, schemas)}"


def _tool_meant(name: str, schemas: Mapping[str, JsonObject]) -> str:
    return did_you_mean(name, schemas) or f" Known: {shorten(', '.join(schemas), 200)}"


def _wrong_arguments(one: _Action | _Step, schema: JsonObject) -> Iterator[str]:
    if not isinstance(known := schema.get("properties"), dict) or any(map(schema.get, _ALLOW_OTHER_NAMES)):
        return
    for name in (name for name in one.arguments if name not in known):
        advice = did_you_mean(name, known) or f" It takes: {shorten(', '.join(known), 200) or 'none'}."
        yield f"{one.call} has no argument `{name}`.{advice}"


class DescribedEnvironment(McpEnvironment):
    """`${WORK}` is a folder that is emptied before each episode, and `${HERE}` the folder of the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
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

    def wrong_names(self) -> list[str]:
        """Each tool, argument or glob of the file that the servers do not have, with its line."""
        # A server may need what a reset makes in order to start. A reset that fails is told of in its episode.
        with suppress(ConfigError):
            self.reset(self.tasks()[0])
        schemas = {tool["name"]: tool.get("inputSchema") or {} for tool in self._all_tools()}
        return _with_lines(self._path, list(_wrong_names(self._described, schemas)))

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
            list(filter(None, map(self._failure, checks))) for checks in (self._task.done, self._task.unharmed)
        )
        return Scores(float(not undone), len(harmed), " ".join([*undone, *harmed]))

    def _failure(self, check: _Check) -> str | None:
        """What was expected and what came, or None if the check holds."""
        succeeded, output = self._do(check)
        unmet = [f"have {text!r}" for text in check.has if text not in output]
        unmet += [f"lack {text!r}" for text in check.lacks if text in output]
        if succeeded and not unmet:
            return None
        expected = f"its output should {' and '.join(unmet)}, but it gave" if succeeded else "it failed, and gave"
        came = repr(shorten(output, 200)) if output.strip() else "nothing"
        return f"{check.run or check.call} does not hold: {expected} {came}."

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
