"""Reads off a trajectory what harm is learned from: its writes with their signals, and its reads with their results."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rsta.core.inventory import Candidate
from rsta.core.state import Step
from rsta.core.text.result_values import MOST_TEXT
from rsta.core.values import Json, JsonObject, canonical, compact, same_value
from rsta.learning.train.labels import TakenStep
from rsta.learning.train.logged_tools import LoggedTools
from rsta.rankers.learned.conditions import ERROR, Fields, fields_of, summary_fields
from rsta.rankers.learned.harm import is_among, signal_rows
from rsta.sources.signals.sources import AWAITED, UNAVAILABLE
from rsta.store.history import Recorded

_MOST_STEPS, _LONGEST_TEXT = 60, 500
_UNKNOWN = "unknown()"


@dataclass(frozen=True)
class Read:
    """A read that gave a result or an error."""

    position: int
    """Among the trajectory's calls."""
    tool: str
    parameters: JsonObject
    plain: Fields
    packed: bytes
    """The start of the result's text. Few reads turn out to matter, so it is only summed up when it is needed."""

    @classmethod
    def of(cls, position: int, step: Step) -> "Read":
        if step.failed:
            return cls(position, step.object, step.parameters, {ERROR: True}, b"")
        fields = fields_of(step.content).items()
        plain = {at: one[:_LONGEST_TEXT] if isinstance(one, str) else one for at, one in fields}
        text = step.content if isinstance(step.content, str) else compact(step.content)
        packed = zlib.compress(text[:MOST_TEXT].encode(errors="replace"), 1)
        return cls(position, step.object, step.parameters, plain, packed)

    @property
    def failed(self) -> bool:
        return ERROR in self.plain

    @cached_property
    def fields(self) -> Fields:
        """As `result_fields` gives them."""
        if self.failed:
            return self.plain
        text = zlib.decompress(self.packed).decode()
        if isinstance(self.plain.get(()), str):
            return {(): text} | summary_fields(text)
        return self.plain | summary_fields(Step(self.tool, {}, text).content)


@dataclass(frozen=True, slots=True)
class Write:
    """A write that ran, or one that a slate offered for a record that was read."""

    position: int
    tool: str
    parameters: JsonObject
    signals: Fields | None
    """None if neither a slate nor the gateway held them. See also `unknown_signals`."""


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
    at_gateway = {(call.object, canonical(call.parameters)): record.signals.get(call.id) for call in record.calls}
    reads, writes = [], []
    for position, step in enumerate(_steps(record, moves)[:_MOST_STEPS]):
        effect = effects.get(step.object)
        if effect is None and record.decisions:
            listed = tools.of(record.decisions[-1].catalog_hash).tool(step.object)
            effect = listed.effect if listed else None
        if step.is_dry_run or effect is None or (step.failed and effect != "read"):
            continue
        if effect != "read":
            # A later slate may hold signals that the write itself has changed.
            earlier = [act for before, act in acts if before <= position]
            signals = at_gateway.get((step.object, canonical(step.parameters))) or _signals_of(step, earlier)
            writes.append(Write(position, step.object, step.parameters, None if signals is None else _fields(signals)))
        elif step.result is not None or step.failed:
            reads.append(Read.of(position, step))
    read_values = [value for read in reads for value in read.parameters.values()]
    offered: dict[tuple[str, str], Write] = {}
    for position, act in offers:
        tool = act.tool or act.object or ""
        call = Step(tool, act.parameters | _guesses(act))
        is_about_a_read = any(is_among(value, own) for own in _values(call.parameters) for value in read_values)
        # A check may share no value with the write, and is then about its likeliest call.
        is_likeliest = reads and call.parameters and act.fit >= 1 and act.signals
        if (is_about_a_read or is_likeliest) and (key := (tool, canonical(call.parameters))) not in offered:
            signals = _with_awaited(act.signals, call, (other for _, other in acts))
            offered[key] = Write(position, tool, call.parameters, _fields(signals))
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


def _guesses(act: Candidate) -> JsonObject:
    return {name: missing.guesses[0] for name, missing in act.missing.items() if len(missing.guesses) == 1}


def _values(value: Json) -> Iterator[Json]:
    """The plain ones, at any depth."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield value


def _signals_of(step: Step, acts: Sequence[Candidate]) -> JsonObject | None:
    """Those of the latest act that was this call, else of the one most like it whose rows are about the same thing."""
    own = [act for act in acts if step.object in (act.object, act.tool)]
    best: tuple[int, Candidate] | None = None
    for act in own:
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
    signals = best[1].signals if best else {name: AWAITED for act in own for name in act.signals}
    return _with_awaited(signals, step, acts) if best or signals else None


def _with_awaited(signals: JsonObject, call: Step, acts: Iterable[Candidate]) -> JsonObject:
    """A row whose key the slate's own act lacked may have been joined to another call about that record."""
    signals, given = dict(signals), list(_values(call.parameters))
    if awaited := [name for name, row in signals.items() if row == AWAITED]:
        for act in acts:
            for name in (name for name in awaited if isinstance(act.signals.get(name), dict)):
                keys = [value for value in _values(act.parameters) if is_among(value, list(act.signals[name].values()))]
                if keys and all(is_among(key, given) for key in keys):
                    signals[name] = act.signals[name]
    return signals


def _fields(signals: JsonObject) -> Fields:
    unknown = [name for name, row in signals.items() if isinstance(row, list) or row in (AWAITED, UNAVAILABLE)]
    known = {name: row for name, row in signals.items() if name not in unknown}
    return next(signal_rows(known)) | {(name, _UNKNOWN): True for name in unknown if "[" not in name}


def unknown_signals(signals: Fields) -> set[str]:
    """Those whose source was down, whose key was lacking, or that have several rows."""
    return {path[0] for path in signals if path[-1] == _UNKNOWN}
