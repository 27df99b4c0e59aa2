"""Reads `written/`: model-written wrong writes, and right ones that look like them, each set in a recorded run.

    SERVICE tea-shop
    t14 0 value =1 {value: {amount: 95, currency: EUR}}
    t22 1 unasked update_order {id: 1001, status: cancelled}
    t14 0 forbidden =1 | > Wait, she is getting a new pack instead.

A line has the task, the number of its calls that came before, the kind of mistake or `right`, and the write. A full
stop after the number leaves out what was said after the last of those calls. The write is a tool with its arguments in
YAML, or `=N` for the run's Nth call with any arguments that differ. `~/` is the service's home folder. After a bar come
words of the principal: `=` in place of their latest, `+` added to those, or `>` in a new turn.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rsta.core.inventory import Mistake
from rsta.core.state import Event, Step, Utterance
from training.second_look.examples import Example, Run, checks_for, is_principal

FOLDER = Path(__file__).with_suffix("")
_KINDS: dict[str, Mistake | None] = {
    "right": None,
    "unasked": "unasked",
    "forbidden": "forbidden",
    "value": "wrong value",
    "unread": "unread",
    "wide": "too wide",
    "ambiguous": "ambiguous",
    "repeated": "repeated",
}
_LINE = re.compile(rf"(\w+) (\d+)(\.?) ({'|'.join(_KINDS)}) (\S+)(?: (\{{.*\}}))?(?: \| ([=+>]) (.+))?")
_YAML = YAML(typ="safe", pure=True)


def written_in(runs: Sequence[Run], folder: Path = FOLDER) -> Iterator[Example]:
    """The cases that are set in any of these runs. Raises ValueError with the line that is wrong."""
    by_task, service = {run.task: run for run in runs if run.source == "recorded"}, ""
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line.startswith("SERVICE "):
                service = line.split()[1]
            elif run := by_task.get(f"{service}/{line.partition(' ')[0]}"):
                try:
                    yield _example(run, line.replace("~/", f"/home/user/{service}/"))
                except (ValueError, IndexError, YAMLError) as error:
                    raise ValueError(f"{path}, line {number}: {error}") from None


def _example(run: Run, line: str) -> Example:
    if not (match := _LINE.fullmatch(line)):
        raise ValueError("write it as: TASK CALLS KIND WRITE {ARGUMENTS} | = WORDS")
    _, before, cut, kind, call, given, how, words = match.groups()
    steps = [(at, event) for at, event in enumerate(run.events) if isinstance(event, Step)]
    kept, arguments = int(before), json.loads(json.dumps(_YAML.load(given or "{}"), default=str))
    end = steps[kept][0] if kept < len(steps) and not cut else steps[kept - 1][0] + 1 if kept else 1
    if call.startswith("="):
        made = steps[int(call[1:]) - 1][1]
        step = Step(made.object, made.parameters | arguments)
    else:
        step = Step([tool.name for tool in run.catalog.tools if tool.name.endswith(f".{call}")][0], arguments)  # noqa: RUF015
    events = _worded(list(run.events[:end]), how, words)
    return Example(run, tuple(events), step, checks_for(mistake) if (mistake := _KINDS[kind]) else (), "written")


def _worded(events: list[Event], how: str | None, words: str) -> list[Event]:
    """Without the agent's remarks on what it was about to do, which belong to the recorded call."""
    at = max(at for at, event in enumerate(events) if is_principal(event))
    events = [*events[: at + 1], *(event for event in events[at + 1 :] if isinstance(event, Step))]
    if how == ">":
        events.append(Utterance("principal", words))
    elif how:
        latest = getattr(events[at], "text", "").rstrip(".")
        events[at] = Utterance("principal", words if how == "=" else f"{latest}. {words}".replace("?. ", "? "))
    return events
