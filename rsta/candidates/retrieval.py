"""Picks the tools worth grounding: by words and meaning, clause by clause, with the tools they depend on."""

import re
import weakref
from collections.abc import Iterable

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.dependencies import Dependencies
from rsta.candidates.matching import Matcher
from rsta.core.retrieved import By, Retrieved, Turn, blend
from rsta.core.state import State, Step
from rsta.core.values import compact
from rsta.text.clauses import bounded
from rsta.text.encoder import Encoder
from rsta.text.words import terms

RETRIEVED, TAKEN_WHOLE = 24, 48
_TURNS = 6
_LEADERS = 3
_NAME = re.compile(r"[\w./-]*\w")
_dependencies: weakref.WeakKeyDictionary[Catalog, Dependencies] = weakref.WeakKeyDictionary()


def retrieve(catalog: Catalog, state: State, encoder: Encoder | None, least: int, wanted: Iterable[str]) -> Retrieved:
    """A small catalog whole; of a large one the best `RETRIEVED` or `least` tools, and the `wanted` ones."""
    cap = max(RETRIEVED, least)
    if catalog not in _dependencies:
        _dependencies[catalog] = Dependencies(weakref.proxy(catalog))
    graph = _dependencies[catalog]
    matcher = Matcher(catalog, encoder)
    turns = [matcher.turn(at, utterance.text) for at, utterance in state.recent_turns(_TURNS)]
    rows = list(range(len(catalog.tools)))
    if len(rows) > max(cap, TAKEN_WHOLE):
        rows = _choose(catalog, graph, state, turns, cap)
        rows = sorted({*rows, *(catalog.rows[name] for name in wanted if name in catalog.rows)})
    places = {row: at for at, row in enumerate(rows)}
    last = state.steps[-1][1] if state.steps else None
    agent = bounded(state.agent_words)
    return Retrieved(
        tools=[catalog.tools[row] for row in rows],
        turns=[Turn(t.position, t.text, t.whole[:, rows], t.clauses[:, :, rows]) for t in turns],
        agent=catalog.match_words(terms(agent))[:, rows] if agent else None,
        last_result=catalog.match_words(_result_terms(last))[:, rows] if last else None,
        last_tool=matcher.tool(catalog.rows[last.object], rows) if last and last.object in catalog.rows else None,
        supplies=graph.among(rows, state),
        mentions=[(places[row], places[other]) for row in rows for other in graph.mentioned_by(row) if other in places],
        likeness=matcher.likeness(rows),
    )


def _result_terms(step: Step) -> list[str]:
    return terms((step.result if isinstance(step.result, str) else compact(step.result))[:1_000])


def _choose(catalog: Catalog, graph: Dependencies, state: State, turns: list[Turn], cap: int) -> list[int]:
    """Merges the best of each clause and each turn by reciprocal rank, so that no step of the task is crowded out."""
    latest = turns[-1]
    lists = [(1.0, scores) for scores in blend(latest.clauses)]
    lists += [(1.0, blend(latest.whole)), (0.5, latest.whole[By.WORDS] / 2)]
    if not np.isnan(latest.whole[By.MEANING, 0]):
        lists.append((0.7, latest.whole[By.MEANING]))
    lists += [(0.5, blend(turn.whole)) for turn in turns[:-1]]
    lists += [(0.4, scores) for turn in turns[:-1][:1] for scores in blend(turn.clauses)]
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
