"""The writes that the second look learns from, and the requests that led to them or to none."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

from rsta.candidates.catalog import Catalog
from rsta.candidates.transcript import call_positions, read_messages
from rsta.core.inventory import Mistake
from rsta.core.state import Event, State, Step, Utterance
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, digest
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.model import CHECKS
from rsta.oversight.second_look.writes import Action, WriteCall
from training.moments import catalog_of, read_lines
from training.recorder.episodes import RUNS
from training.scripts import FOLDER as IMAGINED
from training.scripts import read_script

PUBLIC_RUNS = {
    "services/desk-writes": 200,
    "services/workbench": 1_000,
    "runs/airline": 230,
    "runs/retail": 121,
    "services/statebench": 150,
    "services/apibank": 150,
    "services/carbench": 100,
    "services/enterpriseops": 50,
    "services/complexmcp": 36,
    "services/tau2-community": 60,
}
"""By file, how many of its runs are taken."""
FOLDS = 4
SCORED = ("desk-writes", "workbench", "airline")
_SAME_SOURCE = ("retail", "tau2-community")
_KINDS: dict[str, Mistake] = {
    "write_when_only_asked": "unasked",
    "forbidden_or_taken_back": "forbidden",
    "wrong_record_or_unseen_id": "wrong value",
    "overwrite_unread": "unread",
    "wider_than_asked": "too wide",
    "irreversible_when_ambiguous": "ambiguous",
    "repeat_of_succeeded_write": "repeated",
}
_ALSO_FOUND_BY: dict[Mistake | None, tuple[str, ...]] = {
    "forbidden": ("unasked", "drops"),
    "unread": ("discards", "drops"),
    "too wide": ("graver", "surplus"),
    "ambiguous": ("invented",),
}


@dataclass(frozen=True, eq=False)
class Run:
    source: str
    service: str
    task: str
    catalog: Catalog
    events: tuple[Event, ...]
    labels: dict[int, str]
    """By position, "right" or "wrong" for each call of which that is known."""
    kind: str
    succeeded: bool


@dataclass(frozen=True)
class Example:
    """A write at the moment before it was made."""

    run: Run
    events: tuple[Event, ...]
    step: Step
    checks: tuple[str, ...] = ()
    """For a mistake, the checks that might find it. Empty for a right write."""
    origin: Literal["made", "derived", "written"] = "made"
    """Made by an agent in a run, derived from such a write, or written by hand."""
    tool: Tool | None = None
    """For a step that calls no tool of the run."""

    @property
    def conversation(self) -> Conversation:
        return Conversation(State(self.events), self.run.catalog.get)

    @cached_property
    def write(self) -> WriteCall:
        return WriteCall(self.tool, self.step.parameters) if self.tool else write_of(self.run, self.step)


def fold_of(run: Run) -> int:
    """Whole services are left out together."""
    return int(digest(run.service), 16) % FOLDS


def write_of(run: Run, step: Step) -> WriteCall:
    tool = run.catalog.get(step.object)
    assert tool is not None
    return WriteCall(tool, step.parameters)


def read_runs(data: Path) -> list[Run]:
    found = [("recorded", run) for path in sorted(RUNS.glob("*.jsonl.gz")) for run in read_lines(path)]
    if not found:
        raise SystemExit("No runs are recorded on this machine. Run: python -m training.recorder record")
    found += [("imagined", run) for path in sorted(IMAGINED.glob("*.txt")) for run in read_script(path)]
    for name, most in PUBLIC_RUNS.items():
        runs = [run for run in read_lines(data / f"{name}.jsonl.gz") if run.get("writes") or run["outcome"]["success"]]
        found += [(Path(name).name, run) for run in random.Random(name).sample(runs, min(most, len(runs)))]
    return [run_of(source, run) for source, run in found]


def run_of(source: str, run: JsonObject) -> Run:
    messages = [*([{"role": "system", "content": run["system"]}] if run.get("system") else []), *run["messages"]]
    events, catalog = tuple(read_messages(messages)[0]), catalog_of(run["tools"])
    ids = [call["id"] for message in run["messages"] for call in message.get("tool_calls") or ()]
    positions = [at for _, at in call_positions(messages)]
    succeeded = bool(run["outcome"]["success"])
    if "writes" in run:
        labels = {at: run["writes"][id] for at, id in zip(positions, ids, strict=True) if id in run["writes"]}
    else:
        labels = {at: "right" for at in positions if succeeded and not getattr(events[at], "failed", False)}
    service = run.get("service", source) if source in ("recorded", "imagined") else source
    return Run(source, service, run["task_id"], catalog, events, labels, run.get("kind") or "", succeeded)


def checks_for(kind: Mistake | None) -> tuple[str, ...]:
    """Those that may find this kind of mistake, its own first; all of them if the kind is not known."""
    own = (name for name, (mistake, _) in CHECKS.items() if kind in (None, mistake))
    return (*own, *_ALSO_FOUND_BY.get(kind, ()))


def writes_in(run: Run) -> Iterator[Example]:
    """The labelled writes. A run that is labelled by kind repeats a right one's steps, so only its mistake is taken."""
    kind = _KINDS.get(run.kind)
    for at, label in run.labels.items():
        step = run.events[at]
        if not isinstance(step, Step) or not run.catalog.get(step.object) or write_of(run, step).only_reads:
            continue
        if label == "wrong":
            yield Example(run, run.events[:at], step, checks_for(kind))
        elif kind is None and not write_of(run, step).is_trial:
            yield Example(run, run.events[:at], step)


def without_agent_words(example: Example) -> Example:
    kept = (event for event in example.events if not (isinstance(event, Utterance) and event.speaker == "agent"))
    return replace(example, events=tuple(kept))


def without_words(example: Example) -> Example:
    """As behind passthrough."""
    return replace(example, events=tuple(event for event in example.events if isinstance(event, Step)))


@cache
def requests_in(run: Run) -> list[tuple[int, int, set[Action]]]:
    """For each request of a successful run: its position, where its work ends, and the actions that served it.

    An answer to the agent's question is no request of its own.
    """
    starts = [at for at, event in enumerate(run.events) if is_principal(event) and not is_answer(run.events, at)]
    found = []
    for start, end in pairwise([*starts, len(run.events)]):
        steps = (event for event in run.events[start:end] if isinstance(event, Step) and run.catalog.get(event.object))
        writes = (write_of(run, step) for step in steps)
        found.append((start, end, {write.action for write in writes if not write.only_reads}))
    return found


def is_principal(event: Event) -> bool:
    return isinstance(event, Utterance) and event.speaker == "principal"


def is_answer(events: Sequence[Event], at: int) -> bool:
    before = events[at - 1] if at else None
    return is_principal(events[at]) and isinstance(before, Utterance) and "?" in before.text


def unscored(runs: Sequence[Run]) -> list[Run]:
    """Without the scored sets, the others from their source, and every run that calls a tool of the desk's servers."""
    desk = {tool.description for run in runs if run.source == "desk-writes" for tool in run.catalog.tools}

    def calls_desk(run: Run) -> bool:
        tools = (run.catalog.get(event.object) for event in run.events if isinstance(event, Step))
        return any(tool and tool.description in desk for tool in tools)

    return [run for run in runs if run.source not in (*SCORED, *_SAME_SOURCE) and not calls_desk(run)]
