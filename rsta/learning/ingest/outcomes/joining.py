"""Finds the trajectory that a value, such as a refund's id, belongs to."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from rsta.core.calls import COUNTED
from rsta.core.state import Step
from rsta.core.values import shorten
from rsta.learning.ingest.outcomes.fields import Field, loosely
from rsta.sources.tools.effects import infer_effect
from rsta.store.scans import catalog_of, effects_in, event_hashes, stored_steps, valid_calls
from rsta.store.transactions import Transaction

_NAMED = 4
_Key: TypeAlias = tuple[str, str]
"""A field as it was named, and a value of it, taken loosely."""


class _Mention(NamedTuple):
    key: _Key
    value: str
    object: str
    took_effect: bool


class _Holder(NamedTuple):
    trajectory_id: str
    mention: _Mention
    effect: str | None
    """As the gateway knew it. None for a call made elsewhere."""


@dataclass(frozen=True)
class Match:
    """The trajectories that hold a value."""

    trajectory_ids: list[str]
    """One, unless the value is unknown or ambiguous."""
    message: str = ""
    """Why it is not one; or what was assumed to make it one."""


class Holders:
    """Who holds each of the wanted values, from one pass over the log."""

    def __init__(self, connection: Transaction, wanted: Iterable[tuple[str, str]]) -> None:
        """`wanted` are pairs of a field and a value."""
        self._connection = connection
        self._wanted = {(path, loosely(value)) for path, value in wanted}
        self._fields = {path: Field(path) for path in {path for path, _ in self._wanted}}
        self._examples: dict[str, str] = {}
        self._holders: dict[_Key, list[_Holder]] = defaultdict(list)
        self._effects = cache(partial(effects_in, connection))
        self._catalog_hash = cache(partial(catalog_of, connection))
        self._guess = cache(infer_effect)
        for holder in self._search() if self._wanted else ():
            self._holders[holder.mention.key].append(holder)

    def match(self, path: str, value: str, object: str | None) -> Match:
        """The one trajectory that wrote with the value; failing that, the only one that holds it at all."""
        shown = f"{shorten(path, 60)} {shorten(value, 60)}"
        holders = self._holders.get((path, loosely(value)), [])
        if not holders:
            return Match([], self._why_unknown(path, shown))
        kept = [one for one in holders if object is None or _is_named(one.mention.object, object)]
        if not kept:
            tools = _some(one.mention.object for one in holders)
            return Match([], f"No call of {shorten(object or '', 60)} holds {shown}. Name one that does: {tools}.")
        kept = [one for one in kept if one.mention.value == value] or kept
        writers = [one for one in kept if self._wrote(one)]
        best = writers or kept
        ids = sorted({one.trajectory_id for one in best})
        if len(ids) > 1:
            listed = _some(f"{one.trajectory_id} ({one.mention.object})" for one in best)
            several_tools = len({one.mention.object for one in best}) > 1
            remedy = "Name the tool with `object`, or give" if several_tools else "Give"
            did = "wrote with" if writers else "only read, or did not get to write with,"
            return Match(ids, f"{len(ids)} trajectories {did} {shown}: {listed}. {remedy} the `trajectory_id`.")
        notes = [f"{shown} was taken for {shorten(best[0].mention.value, 60)}."] * (best[0].mention.value != value)
        if not writers:
            notes.append(f"It only read {shown}, or did not get to write; nothing fits better.")
        elif others := len({one.trajectory_id for one in kept}) - 1:
            notes.append(f"It wrote with {shown}; {others} more only read it, or did not get to write.")
        return Match(ids, " ".join(notes))

    def _why_unknown(self, path: str, shown: str) -> str:
        if path not in self._examples:
            return f"No logged call has a field {shorten(path, 60)}. Name it as the tool's arguments or result do."
        return f"No logged call holds {shown}. Logged values look like {shorten(self._examples[path], 60)}."

    def _search(self) -> Iterator[_Holder]:
        by_hash = {}
        for hash, body in stored_steps(self._connection):
            if self._may_hold(body) and (found := self._mentions(Step(**json.loads(body)))):
                by_hash[hash] = found
        witnessed = set()
        for id, object, parameters, effect, status, hash in valid_calls(self._connection):
            if hash in by_hash:
                witnessed.add((id, hash))
                yield from (_Holder(id, mention, effect) for mention in by_hash[hash])
            elif hash is None and self._may_hold(parameters):  # stopped, or never answered
                step = Step(object, json.loads(parameters), is_error=status not in COUNTED)
                yield from (_Holder(id, mention, effect) for mention in self._mentions(step))
        for id, hashes in event_hashes(self._connection):
            for hash in hashes:
                if hash in by_hash and (id, hash) not in witnessed:
                    yield from (_Holder(id, mention, None) for mention in by_hash[hash])

    def _may_hold(self, stored: str) -> bool:
        return any(field.may_be_in(stored) for field in self._fields.values())

    def _mentions(self, step: Step) -> list[_Mention]:
        found = []
        for path, field in self._fields.items():
            for value in filter(None, field.values(step.parameters, step.result)):
                self._examples.setdefault(path, value)
                if (key := (path, loosely(value))) in self._wanted:
                    found.append(_Mention(key, value, step.object, not (step.failed or step.is_dry_run)))
        return found

    def _wrote(self, holder: _Holder) -> bool:
        if not holder.mention.took_effect:
            return False
        object = holder.mention.object
        effect = holder.effect or self._effects(self._catalog_hash(holder.trajectory_id)).get(object)
        return (effect or self._guess(object, "")) != "read"


def _is_named(tool: str, pattern: str) -> bool:
    """With or without its server."""
    return tool == pattern or fnmatchcase(tool, pattern) or fnmatchcase(tool, f"*.{pattern}")


def _some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    return ", ".join(shorten(name, 80) for name in distinct[:_NAMED]) + (", …" if len(distinct) > _NAMED else "")
