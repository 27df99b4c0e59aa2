"""Picks the tools worth grounding: by words and meaning, clause by clause, with the tools they depend on."""

import re
import weakref
from collections.abc import Iterable, Sequence

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.dependencies import Dependencies
from rsta.candidates.tool_lists import item_title
from rsta.core.retrieved import By, Retrieved, Turn, blend
from rsta.core.state import State, Step
from rsta.core.values import Floats, compact
from rsta.text.clauses import bounded, clauses, refused_terms
from rsta.text.encoder import Encoder
from rsta.text.words import term_set, terms

_TURNS = 6
_HISTORY = 5
_LEADERS = 3
_REMEMBERED_MATCHES = 8_000
_NAME = re.compile(r"[\w./-]*\w")
_dependencies: weakref.WeakKeyDictionary[Catalog, Dependencies] = weakref.WeakKeyDictionary()


def retrieve(catalog: Catalog, state: State, encoder: Encoder | None, cap: int, wanted: Iterable[str]) -> Retrieved:
    """At most `cap` tools, and beyond that the `wanted` ones."""
    if catalog not in _dependencies:
        _dependencies[catalog] = Dependencies(weakref.proxy(catalog))
    graph = _dependencies[catalog]
    matcher = _Matcher(catalog, encoder)
    said = state.said if len(state.said) <= _TURNS else [state.said[0], *state.said[1 - _TURNS :]]
    turns = [matcher.turn(at, utterance.text) for at, utterance in said] or [matcher.turn(0, "")]
    history = matcher.history(state)
    rows = list(range(len(catalog.tools)))
    if len(rows) > cap:
        rows = _choose(catalog, graph, state, turns, history, cap)
        rows = sorted({*rows, *(catalog.rows[name] for name in wanted if name in catalog.rows)})
    places = {row: at for at, row in enumerate(rows)}
    last = state.steps[-1][1] if state.steps else None
    agent = bounded(state.agent_words)
    return Retrieved(
        tools=[catalog.tools[row] for row in rows],
        turns=[Turn(t.position, t.text, t.whole[:, rows], t.clauses[:, :, rows]) for t in turns],
        agent=catalog.match_words(term_set(agent))[:, rows] if agent else None,
        last_result=catalog.match_words(_result_terms(last))[:, rows] if last else None,
        last_tool=matcher.tool(catalog.rows[last.object], rows) if last and last.object in catalog.rows else None,
        history=None if history is None else history[:, rows],
        supplies=graph.among(rows, state),
        mentions=[(places[row], places[other]) for row in rows for other in graph.mentioned_by(row) if other in places],
        likeness=matcher.likeness(rows),
    )


def _result_terms(step: Step) -> frozenset[str]:
    return term_set((step.result if isinstance(step.result, str) else compact(step.result))[:1_000])


class _Matcher:
    def __init__(self, catalog: Catalog, encoder: Encoder | None) -> None:
        self._catalog = catalog
        self._encoder = encoder
        self._recent = catalog.recent_matches
        self._vectors = catalog.vectors if encoder else None

    def turn(self, position: int, text: str) -> Turn:
        """Earlier turns come back at every step, so their matches are kept."""
        key = text, self._vectors is not None
        matches = self._recent.get(key)
        if matches is None:
            if len(self._recent) * len(self._catalog.tools) > _REMEMBERED_MATCHES:
                self._recent.clear()
            matches = self._recent[key] = self._match(text)
        return Turn(position, text, matches[0], matches[1:])

    def _match(self, text: str) -> Floats:
        """The whole text, then each clause."""
        parts, refused = clauses(text), refused_terms(text)
        matches = np.stack([self._catalog.match_words(term_set(part) - refused) for part in (bounded(text), *parts)])
        if self._encoder and self._vectors is not None:
            vectors = self._encoder.encode_all(parts)
            # The whole is the weighted sum of its clauses: a second pass would double the cost.
            whole = np.array([len(terms(part)) + 1 for part in parts], dtype=np.float32) @ vectors
            queries = np.vstack([whole / max(float(np.linalg.norm(whole)), 1e-9), vectors])
            matches[:, By.MEANING :] = (self._vectors @ queries.T).transpose(2, 0, 1)
        return matches

    def history(self, state: State) -> Floats | None:
        given = state.principal.get("history")
        if not isinstance(given, list) or not given:
            return None
        turns = [self._catalog.match_words(term_set(title)) for title in _titles(given)]
        for match, title in zip(turns, _titles(given), strict=True):
            if self._encoder and self._vectors is not None:
                match[By.MEANING :] = self._vectors @ self._encoder.encode(title)
        return np.asarray(np.average(turns, axis=0, weights=np.arange(1, len(turns) + 1)), dtype=np.float32)

    def likeness(self, rows: Sequence[int]) -> Floats:
        if self._vectors is not None:
            vectors = self._vectors[0, rows]
        else:
            columns: dict[str, int] = {}
            texts = [{*self._catalog.title_terms[row], *self._catalog.summary_terms[row][:20]} for row in rows]
            places = [[columns.setdefault(term, len(columns)) for term in text] for text in texts]
            vectors = np.zeros((len(rows), len(columns)), dtype=np.float32)
            for vector, own in zip(vectors, places, strict=True):
                vector[own] = max(1, len(own)) ** -0.5
        return np.asarray(np.einsum("aw,bw->ab", vectors, vectors), dtype=np.float32)

    def tool(self, row: int, rows: Sequence[int]) -> Floats:
        match = self._catalog.match_words(self._catalog.title_terms[row])[:, rows]
        if self._vectors is not None:
            match[By.MEANING :] = np.einsum("vtw,vw->vt", self._vectors[:, rows], self._vectors[:, row])
        return match


def _titles(history: list[object]) -> list[str]:
    return [item_title(item)[:300] for item in history[-_HISTORY:]]


def _choose(
    catalog: Catalog, graph: Dependencies, state: State, turns: list[Turn], history: Floats | None, cap: int
) -> list[int]:
    """Merges the best of each clause and each turn by reciprocal rank, so that no step of the task is crowded out."""
    latest = turns[-1]
    lists = [(1.0, scores) for scores in blend(latest.clauses)]
    lists += [(1.0, blend(latest.whole)), (0.5, latest.whole[By.WORDS] + 0.5 * latest.whole[By.PARAMETERS])]
    lists += [(0.5, blend(turn.whole)) for turn in turns[:-1]]
    lists += [(0.4, scores) for turn in turns[:-1][:1] for scores in blend(turn.clauses)]
    if history is not None:
        lists.append((0.5, blend(history)))
    merit: dict[int, float] = {}
    for weight, scores in lists:
        top = np.argpartition(-scores, cap - 1)[:cap]
        for rank, row in enumerate(top[np.lexsort((top, -scores[top]))].tolist()):
            gain = weight * max(float(scores[row]), 1e-3) ** 0.5 / (3 + rank)
            merit[row] = max(merit.get(row, 0.0), gain) + 0.2 * min(merit.get(row, 0.0), gain)
    ranked = sorted(merit, key=lambda row: (-merit[row], row))
    named = [catalog.rows[w] for w in _NAME.findall(bounded(latest.text)) if w in catalog.rows and len(terms(w)) > 1]
    called = [catalog.rows[step.object] for _, step in state.steps[-4:] if step.object in catalog.rows]
    needed: list[int] = []
    for leader in (*named, *ranked[:_LEADERS]):
        producers = sorted(graph.producers(leader), key=lambda edge: (-edge[2] - merit.get(edge[0], 0.0), edge[0]))
        needed += [row for row, _, strength in producers[:2] if strength >= 0.6] + graph.mentioned_by(leader)[:2]
    head = cap * 2 // 3
    return list(dict.fromkeys([*named, *ranked[:head], *called, *needed, *ranked[head:]]))[:cap]
