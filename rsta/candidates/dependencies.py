"""Which tool yields a value that another needs, inferred from names, descriptions, schemas and seen results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.facts import facts_of
from rsta.candidates.grounding.slots import ID_TERMS, Role, Slot, slots_of
from rsta.core.locks import cached_property
from rsta.core.retrieved import Supply
from rsta.core.state import State
from rsta.core.text.words import name_terms, terms
from rsta.core.tools import own_name
from rsta.core.values import Json

_PRODUCERS_PER_PARAMETER, _LOOKED_AT = 8, 15
_NEVER_LOOKED_UP = (Role.TEXT, Role.QUERY, Role.FLAG, Role.CHOICE)
_FINDING = frozenset(terms("search find list lookup query resolve all"))
_WORD = re.compile(r"(?<![\w.-])[\w.-]*\w")


class _Profile(NamedTuple):
    name: frozenset[str]
    summary: frozenset[str]
    outputs: frozenset[frozenset[str]]
    vocabulary: frozenset[str]
    """All terms of the three above. A parameter that shares none is not worth a closer look."""
    takes: frozenset[frozenset[str]]
    taken_things: frozenset[str]
    needs: tuple[Slot, ...]
    mentions: tuple[int, ...]
    reads: bool


class Dependencies:
    """Tells which tools yield the values that another needs.

    Edges are worked out among the retrieved tools only, so that a large catalog starts quickly.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._profiles: dict[int, _Profile] = {}
        self._short_names = {own_name(tool.name): row for row, tool in enumerate(catalog.tools)}
        self._declared = lru_cache(maxsize=1)(self._edges)  # a small catalog is retrieved whole every time

    def profile(self, row: int) -> _Profile:
        if row in self._profiles:
            return self._profiles[row]
        catalog, tool = self._catalog, self._catalog.tools[row]
        name, summary = frozenset(catalog.title_terms[row]), frozenset(catalog.summary_terms[row][:30])
        outputs = frozenset(_output_keys(tool.definition.get("outputSchema"), tool.name, 4))
        required = [slot for slot, _, _ in slots_of(tool) if slot.parameter.required]
        text = " ".join([tool.description[:2_000], *(p.description for p in tool.parameters[:20])])
        # A one-word name such as "find" is in many a sentence by chance.
        named = [word for word in _WORD.findall(text) if word in self._short_names and len(name_terms(word)) > 1]
        self._profiles[row] = _Profile(
            name,
            summary,
            outputs,
            vocabulary=name.union(summary, *outputs),
            takes=frozenset(slot.name for slot in required),
            taken_things=frozenset(term for slot in required for term in slot.entity),
            needs=tuple(slot for slot in required if slot.role not in _NEVER_LOOKED_UP)[:12],
            mentions=tuple(sorted({self._short_names[word] for word in named} - {row})),
            reads=tool.effect == "read",
        )
        return self._profiles[row]

    def producers(self, consumer: int) -> list[tuple[int, float]]:
        """Rows of the whole catalog that may yield an id that this tool needs, each with a strength up to 1."""
        needs = [slot for slot in self.profile(consumer).needs if slot.role == Role.IDENTIFIER and slot.entity]
        edges = []
        for slot in needs[:3]:
            scores = self._catalog.word_scores(slot.entity)
            scores += (scores > 0) * self._catalog.word_scores(_FINDING)
            top = np.argpartition(-scores, _LOOKED_AT)[:_LOOKED_AT].tolist()
            nearby = {*(row for row in top if scores[row] > 0), *self._declaring.get(slot.name, ())[:_LOOKED_AT]}
            edges += [(row, _strength(self.profile(row), self.profile(consumer), slot)) for row in sorted(nearby)]
        return edges

    @cached_property
    def _declaring(self) -> dict[frozenset[str], list[int]]:
        """By the terms of an id's key, the reads whose output schema has it."""
        rows = defaultdict(list)
        for row, tool in enumerate(self._catalog.tools):
            if tool.effect == "read" and "outputSchema" in tool.definition:
                for key in set(_output_keys(tool.definition["outputSchema"], tool.name, 4)):
                    rows[key].append(row)
        return {key: found for key, found in rows.items() if key & ID_TERMS}

    def among(self, retrieved: Sequence[int], state: State, positions: Sequence[int]) -> list[Supply]:
        """Edges between the retrieved tools at these positions. What a tool returned in this trajectory is certain."""
        rows = [retrieved[at] for at in positions]
        places = {self._catalog.tools[row].name: at for at, row in enumerate(rows)}
        profiles = [self.profile(row) for row in rows]
        seen: dict[int, set[frozenset[str]]] = defaultdict(set)
        for _, step in state.steps[-24:]:
            if step.object in places:
                seen[places[step.object]] |= facts_of(step).keys
        certain = [
            Supply(producer, consumer, slot.parameter.name, 1.0)
            for producer, keys in seen.items()
            for consumer, profile in enumerate(profiles)
            for slot in profile.needs
            if slot.name in keys and slot.name not in profiles[producer].takes
        ]
        edges = [*self._declared(tuple(rows)), *certain]
        if len(rows) == len(retrieved):
            return edges
        return [Supply(positions[edge.producer], positions[edge.consumer], *edge[2:]) for edge in edges]

    def _edges(self, rows: tuple[int, ...]) -> list[Supply]:
        profiles = [self.profile(row) for row in rows]
        edges = []
        for consumer, needing in enumerate(profiles):
            for slot in needing.needs:
                clues = slot.entity | slot.description
                found = [
                    Supply(producer, consumer, slot.parameter.name, strength)
                    for producer, other in enumerate(profiles)
                    if not clues.isdisjoint(other.vocabulary) and (strength := _strength(other, needing, slot))
                ]
                edges += sorted(found, key=lambda edge: -edge.strength)[:_PRODUCERS_PER_PARAMETER]
        return edges


def _strength(producer: _Profile, consumer: _Profile, slot: Slot) -> float:
    if slot.name in producer.takes:
        return 0.0
    wanted = slot.entity or slot.description & consumer.name
    # What a tool takes, it does not yield: get_city_by_zip gives no zip.
    name = producer.name - (producer.taken_things - wanted)
    named = wanted & name
    declared = any(slot.name <= key or (wanted and wanted | {"id"} <= key) for key in producer.outputs)
    strength = max(
        0.7 * declared + 0.2 * (declared and bool(named)),
        0.7 * len(named) / max(1, len(wanted)) + 0.2 * bool(named and slot.name & ID_TERMS & name),
        0.45 * (bool(wanted) and wanted <= producer.summary),
        0.2 * min(3, len(name & slot.description - consumer.name)),
    )
    if strength and name & _FINDING:
        strength += 0.1
    return strength * (1.0 if producer.reads else 0.5)


def _output_keys(schema: Json, above: str, depth: int) -> Iterator[frozenset[str]]:
    """The terms of each key in an output schema; a bare `id` takes those of the thing it stands in."""
    if not isinstance(schema, dict) or depth == 0:
        return
    title = schema.get("title")
    above = f"{above} {title}" if isinstance(title, str) else above
    yield from _output_keys(schema.get("items"), above, depth - 1)
    properties = schema.get("properties")
    for key, inner in properties.items() if isinstance(properties, dict) else ():
        yield frozenset(name_terms(f"{above} id" if key == "id" else key))
        yield from _output_keys(inner, above if key in ("results", "data", "items") else key, depth - 1)
