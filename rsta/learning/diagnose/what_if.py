"""Ranks a request as it stands and again with some signals changed. Nothing is logged, run or explored."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rsta.candidates.action_space import brought, offer_text
from rsta.candidates.context import Context
from rsta.candidates.trajectories import advance, with_relayed_yeses
from rsta.core.authority import Caller
from rsta.core.errors import RequestError, StoreError
from rsta.core.inventory import Candidate, Ranking
from rsta.core.ledger import Health, Ledger
from rsta.core.requests import RankRequest
from rsta.core.state import Trajectory
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, canonical, digest, shorten
from rsta.oversight.stages import OversightStage, SignalStage
from rsta.pipeline import Stage
from rsta.service import Service
from rsta.sources.signals.keys import keys_of
from rsta.sources.tables.numerals import typed_numbers


class SignalSetting(NamedTuple):
    """One cell of a signal that a what-if can change."""

    signal: str
    key: str
    column: str

    @property
    def id(self) -> str:
        return digest(canonical(self))[:16]


@dataclass(frozen=True)
class _Changed(SignalStage):
    """Joins signals with the typed values in place of the real ones."""

    typed: Mapping[str, str] = field(default_factory=dict)
    """By the id of a cell."""
    cells: dict[SignalSetting, tuple[Json, Json]] = field(default_factory=dict)
    """Each that was read: its value, and the one that stood in."""

    def of(
        self,
        act: Candidate,
        tool: Tool,
        principal: JsonObject,
        health: Mapping[str, Health],
        given: Mapping[str, Json] = {},
    ) -> JsonObject:
        signals = super().of(act, tool, principal, health, given)
        for name, found in signals.items():
            declared = self.config.signals.get(name)
            if declared and isinstance(keys := keys_of(declared, act, tool, principal), list):
                rows = zip(keys or ["(default)"], found if isinstance(found, list) else [found], strict=True)
                changed = [self._row(name, key, row) if isinstance(row, dict) else row for key, row in rows]
                signals[name] = changed if isinstance(found, list) else changed[0]
        return signals

    def _row(self, signal: str, key: str, row: JsonObject) -> JsonObject:
        changed = dict(row)
        for column, value in row.items():
            if not isinstance(value, dict | list) and column != self.config.signals[signal].key:
                cell = SignalSetting(signal, key, column)
                changed[column] = _as_typed(self.typed[cell.id], value, cell) if cell.id in self.typed else value
                self.cells[cell] = value, changed[column]
        return changed


def _as_typed(text: str, like: Json, cell: SignalSetting) -> Json:
    """A typed value, read as the same kind as the real one."""
    if not (text := text.strip()):
        return like if like == "" else None
    if isinstance(like, str):
        return like if text == like.strip() else text
    if text.lower() in ("true", "false") and (like is None or isinstance(like, bool)):
        return text.lower() == "true"
    name, meanings = f"{cell.signal}.{cell.column} of {cell.key}", _numbers_meant(text, like)
    if len(meanings) > 1:
        raise RequestError(
            f"For {name}, {text} could mean {meanings[0]:.15g} or {meanings[1]:.15g}. Type one of those."
        )
    if meanings:
        return like if like is not None and meanings[0] == float(like) else meanings[0]
    if like is None:
        return text
    wanted = "true or false" if isinstance(like, bool) else "a number, such as 0.25"
    raise RequestError(f"{name} takes {wanted}, not {shorten(text, 40)!r}.")


def _numbers_meant(text: str, like: Json) -> list[float]:
    """The numbers that someone may mean by a text, in a cell whose real value is `like`."""
    numbers = [] if isinstance(like, bool) else typed_numbers(text)
    holds_percentages = numbers and "%" in text and like is not None and abs(like) > 1
    return [*numbers, round(100 * numbers[0], 12)] if holds_percentages and numbers[0] else numbers


class WhatIf(NamedTuple):
    """A request's ranking before and after some signals were changed."""

    before: Ranking
    after: Ranking
    cells: dict[SignalSetting, tuple[Json, Json]]


def what_if(service: Service, request: RankRequest, typed: Mapping[str, str], now: float) -> WhatIf:
    """Ranks a request with its signals as they are, and with the typed values in their place."""
    parts = service.parts
    principal = Caller(principal=parts.file.config.principal).narrowed(request.principal or {})
    state = advance(Trajectory(""), request.model_copy(update={"principal": principal}), now)[0].state
    own, offer = service.sources.current(), offer_text(request, None)
    action_space, ledger = (
        own if offer is None else brought(offer, own),
        Ledger(health=parts.loader.health.current(now)),
    )
    context = Context(with_relayed_yeses(state, request), action_space, ledger, request.proposed, k=request.k)
    with suppress(StoreError):
        context = replace(context, precedents=parts.loader.precedents.find(context))
    pipeline = parts.pipeline.then(parts.learned)
    changed = _Changed(pipeline.config, pipeline.signals, typed)

    def swapped(stage: Stage) -> Stage:
        if isinstance(stage, OversightStage):
            return replace(stage, joining=changed)
        return changed if isinstance(stage, SignalStage) else stage

    after = replace(pipeline, stages=list(map(swapped, pipeline.stages))).rank(context)
    differs = any(value != stand_in for value, stand_in in changed.cells.values())
    return WhatIf(pipeline.rank(context) if differs else after, after, changed.cells)
