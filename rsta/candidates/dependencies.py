"""Which tool yields a value that another needs, inferred from names, descriptions, schemas and seen results."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.facts import facts_of
from rsta.candidates.grounding.slots import ID_TERMS, Role, Slot, slot_of
from rsta.core.retrieved import Supply
from rsta.core.state import State
from rsta.core.values import Json
from rsta.text.words import name_terms, terms

_PRODUCERS_PER_PARAMETER = 8
_NEVER_LOOKED_UP = (Role.TEXT, Role.QUERY, Role.FLAG, Role.CHOICE)
_FINDING = frozenset(terms("search find list lookup query resolve all"))
_WORD = re.compile(r"[\w.-]*\w")


class Dependencies:
    """Edges are worked out for a tool when it is first retrieved, so that a large catalog starts quickly."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._producers: dict[int, list[tuple[int, str, float]]] = {}
        self._mentions: dict[int, list[int]] = {}
        self._outputs: dict[int, set[frozenset[str]]] = {}
        self._near: dict[Slot, list[int]] = {}
        self._short_names = {tool.name.rsplit(".", 1)[-1]: row for row, tool in enumerate(catalog.tools)}

    def producers(self, consumer: int) -> list[tuple[int, str, float]]:
        """Rows of the tools that may yield a required parameter, with its name and a strength up to 1."""
        if consumer not in self._producers:
            edges = []
            for slot in self._needs(consumer):
                found = [(row, slot.parameter.name, self._strength(row, consumer, slot)) for row in self._nearby(slot)]
                found = sorted((edge for edge in found if edge[0] != consumer and edge[2] > 0), key=lambda e: -e[2])
                edges += found[:_PRODUCERS_PER_PARAMETER]
            self._producers[consumer] = edges
        return self._producers[consumer]

    def mentioned_by(self, row: int) -> list[int]:
        """Tools that this one's texts name, as in "call search_orders first"."""
        if row not in self._mentions:
            tool = self._catalog.tools[row]
            text = " ".join([tool.description[:2_000], *(p.description for p in tool.parameters[:20])])
            # A one-word name such as "find" is in many a sentence by chance.
            names = [word for word in _WORD.findall(text) if word in self._short_names and len(name_terms(word)) > 1]
            self._mentions[row] = sorted({self._short_names[name] for name in names} - {row})
        return self._mentions[row]

    def among(self, rows: Sequence[int], state: State) -> list[Supply]:
        """Edges between the retrieved tools, by position. What a tool returned in this trajectory counts as certain."""
        places = {row: at for at, row in enumerate(rows)}
        seen: dict[int, set[frozenset[str]]] = defaultdict(set)
        for _, step in state.steps[-24:]:
            if (row := self._catalog.rows.get(step.object)) in places:
                seen[row] |= facts_of(step).keys
        supplies = []
        for consumer in rows:
            edges = {(row, name): strength for row, name, strength in self.producers(consumer) if row in places}
            for slot in self._needs(consumer) if seen else ():
                yielding = (row for row, keys in seen.items() if slot.name in keys and not self._takes(row, slot))
                edges |= {(row, slot.parameter.name): 1.0 for row in yielding}
            supplies += [Supply(places[row], places[consumer], name, value) for (row, name), value in edges.items()]
        return supplies

    def _needs(self, row: int) -> list[Slot]:
        slots = (slot_of(parameter) for parameter in self._catalog.tools[row].parameters if parameter.required)
        return [slot for slot in slots if slot.role not in _NEVER_LOOKED_UP][:12]

    def _nearby(self, slot: Slot) -> Sequence[int]:
        if len(self._catalog.tools) <= 60:
            return range(len(self._catalog.tools))
        if slot not in self._near:
            query = slot.entity or slot.description
            scores = self._catalog.word_scores(query)
            scores += (scores > 0) * self._catalog.word_scores(_FINDING)
            top = np.argpartition(-scores, 30)[:30]
            self._near[slot] = sorted(int(row) for row in top if scores[row] > 0)
        return self._near[slot]

    def _takes(self, row: int, slot: Slot) -> bool:
        return any(p.required and slot_of(p).name == slot.name for p in self._catalog.tools[row].parameters)

    def _strength(self, producer: int, consumer: int, slot: Slot) -> float:
        if self._takes(producer, slot):
            return 0.0
        catalog, tool = self._catalog, self._catalog.tools[producer]
        name, summary = set(catalog.title_terms[producer]), set(catalog.summary_terms[producer][:30])
        wanted = slot.entity or slot.description & set(catalog.title_terms[consumer])
        if producer not in self._outputs:
            self._outputs[producer] = set(_output_keys(tool.definition.get("outputSchema"), tool.name, 4))
        # What a tool takes, it does not yield: get_city_by_zip gives no zip.
        name -= {term for p in tool.parameters if p.required for term in slot_of(p).entity} - wanted
        declared = any(slot.name <= key or (wanted and wanted | {"id"} <= key) for key in self._outputs[producer])
        strength = max(
            0.7 * declared + 0.2 * (declared and bool(wanted & name)),
            0.7 * len(wanted & name) / max(1, len(wanted)) + 0.2 * bool(wanted & name and slot.name & ID_TERMS & name),
            0.45 * (bool(wanted) and wanted <= summary),
            0.2 * min(3, len(name & slot.description - set(catalog.title_terms[consumer]))),
        )
        if strength and name & _FINDING:
            strength += 0.1
        return strength * (1.0 if tool.effect == "read" else 0.5)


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
