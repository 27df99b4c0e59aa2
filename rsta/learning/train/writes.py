"""Reads off a trajectory what harm is learned from: its writes with their signals, and its reads with their results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rsta.core.inventory import Candidate
from rsta.core.state import Step
from rsta.core.values import JsonObject, canonical, same_value
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.logged_tools import LoggedTools
from rsta.rankers.learned.conditions import Fields, fields_of
from rsta.rankers.learned.harm import is_among, signal_rows
from rsta.sources.signals.sources import AWAITED, UNAVAILABLE
from rsta.store.history import Recorded

_MOST_STEPS, _LONGEST_TEXT = 60, 500


@dataclass(frozen=True, slots=True)
class Read:
    """A read that went well."""

    position: int
    """Among the trajectory's calls."""
    tool: str
    parameters: JsonObject
    result: Fields


@dataclass(frozen=True, slots=True)
class Write:
    """A write that ran, or one that a slate offered for a record that was read."""

    position: int
    tool: str
    parameters: JsonObject
    signals: Fields | None
    """None if no slate held them, if a source was down, or if they have several rows."""


@dataclass(frozen=True, slots=True)
class Calls:
    """Those of one trajectory."""

    reads: Sequence[Read] = ()
    writes: Sequence[Write] = ()
    offered: Sequence[Write] = ()
    """They give the signals of a write that a check averted."""

    @property
    def tools(self) -> list[str]:
        """Of each call that was made."""
        return [read.tool for read in self.reads] + [write.tool for write in self.writes]


def calls_in(record: Recorded, moves: Sequence[TakenStep], tools: LoggedTools) -> Calls:
    """The reads and writes of a trajectory, also those that were reported several at a time."""
    acts = [
        (len(decision.state.steps), act)
        for decision in record.decisions
        for act in decision.ranking.inventory
        if act.mode == "act" and not act.parts
    ]
    effects = {act.tool or act.object: act.effect for _, act in acts}
    effects |= {call.object: call.effect for call in record.calls}
    offers = [(position, act) for position, act in acts if act.effect != "read"]
    reads, writes = [], []
    for position, step in enumerate(_steps(record, moves)[:_MOST_STEPS]):
        effect = effects.get(step.object)
        if effect is None and record.decisions:
            listed = tools.of(record.decisions[-1].catalog_hash).tool(step.object)
            effect = listed.effect if listed else None
        if step.failed or step.is_dry_run or effect is None:
            continue
        if effect != "read":
            # A later slate may hold signals that the write itself has changed.
            earlier = (act for before, act in offers if before <= position)
            writes.append(Write(position, step.object, step.parameters, _signals_of(step, earlier)))
        elif step.result is not None:
            result = {at: one for at, one in fields_of(step.content).items() if len(str(one)) <= _LONGEST_TEXT}
            reads.append(Read(position, step.object, step.parameters, result))
    read_values = [value for read in reads for value in read.parameters.values()]
    offered: dict[tuple[str, str], Write] = {}
    for position, act in offers:
        tool = act.tool or act.object or ""
        is_about_a_read = any(is_among(value, own) for own in act.parameters.values() for value in read_values)
        if is_about_a_read and (key := (tool, canonical(act.parameters))) not in offered:
            offered[key] = Write(position, tool, act.parameters, _one_row(act.signals))
    return Calls(reads, writes, list(offered.values()))


def _steps(record: Recorded, moves: Sequence[TakenStep]) -> list[Step]:
    """Every call in order. The last ones may be known only to the gateway, or from `taken`."""
    steps = [event for event in record.events if isinstance(event, Step)]
    known = {(step.object, canonical(step.parameters)) for step in steps}
    steps += [
        call.step for call in record.calls if call.step and (call.object, canonical(call.parameters)) not in known
    ]
    taken = (move.step for move in moves if move.worked and move.made is None)
    for step in (Step(step.tool or step.object or "", step.parameters) for step in taken):
        if not any(one.object == step.object and same_value(one.parameters, step.parameters) for one in steps):
            steps.append(step)
    return steps


def _signals_of(step: Step, acts: Iterable[Candidate]) -> Fields | None:
    """Those of the latest act that was this call, else of the one most like it whose rows are about the same thing."""
    best: tuple[int, Candidate] | None = None
    for act in (act for act in acts if step.object in (act.object, act.tool)):
        differing = [
            value for name, value in act.parameters.items() if not same_value(step.parameters.get(name), value)
        ]
        shared = len(act.parameters) - len(differing)
        keys = [value for row in act.signals.values() if isinstance(row, dict) for value in row.values()]
        if differing and not (shared and keys and not any(is_among(value, keys) for value in differing)):
            continue
        likeness = shared + (not differing)
        if best is None or likeness >= best[0]:
            best = likeness, act
    return _one_row(best[1].signals) if best else None


def _one_row(signals: JsonObject) -> Fields | None:
    if any(isinstance(row, list) or row in (AWAITED, UNAVAILABLE) for row in signals.values()):
        return None
    return next(signal_rows(signals))
