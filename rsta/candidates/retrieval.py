"""Picks the tools worth grounding: by words and meaning, clause by clause, with the tools they depend on."""

import re
import weakref
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.dependencies import Dependencies
from rsta.candidates.matching import Matcher
from rsta.core.locks import cached_property
from rsta.core.retrieved import By, Retrieved, UtteranceMatch, blend
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.encoder import Encoder
from rsta.core.text.words import terms
from rsta.core.values import Floats, compact

RETRIEVED, TAKEN_WHOLE = 24, 72
_NEIGHBOURS, _ONE_SERVICE, _FOR_THE_INTENT = 28, 300, 8
_TURNS = 6
_LEADERS = 3
_NAME = re.compile(r"(?<![\w./-])[\w./-]*\w")
_dependencies: weakref.WeakKeyDictionary[Catalog, Dependencies] = weakref.WeakKeyDictionary()


class Retrieval:
    """A small catalog whole; of a large one the best `RETRIEVED` or `least` tools, their neighbours, and the
    `wanted` ones.

    `tools` is known at once. `finish` may have to wait for the encoder, which works while the tools are grounded.
    """

    def __init__(
        self,
        catalog: Catalog,
        state: State,
        encoder: Encoder | None,
        least: int,
        wanted: Iterable[str],
        intent: str = "",
    ) -> None:
        self._catalog, self._state, self._intent = catalog, state, intent
        self._graph, self._matcher = dependencies_of(catalog), Matcher(catalog, encoder)
        self._matcher.start(state.latest_words)
        self._rows = list(range(len(catalog.tools)))
        cap = max(RETRIEVED, least)
        if len(self._rows) > max(cap, TAKEN_WHOLE):
            chosen = _choose(catalog, self._graph, state, self._turns, cap)
            chosen += _neighbours(catalog, self._matcher, state, self._turns, chosen)
            if intent.strip():
                intended = self._matcher.turn(len(state.events), intent)
                chosen += _best(blend(intended.whole) + blend(intended.clauses[-1]), _FOR_THE_INTENT)
            self._rows = sorted({*chosen, *(catalog.rows[name] for name in wanted if name in catalog.rows)})
        self.tools = [catalog.tools[row] for row in self._rows]

    @cached_property
    def _turns(self) -> list[UtteranceMatch]:
        return [self._matcher.turn(at, utterance.text) for at, utterance in self._state.recent_turns(_TURNS)]

    def match(self, text: str) -> UtteranceMatch | None:
        """Of the agent's sentence with the retrieved tools."""
        return _among(self._matcher.turn(len(self._state.events), text), self._rows) if text.strip() else None

    def finish(self) -> Retrieved:
        catalog, state, rows = self._catalog, self._state, self._rows
        places = {row: at for at, row in enumerate(rows)}
        mentions = [(at, self._graph.profile(row).mentions) for row, at in places.items()]
        last = state.steps[-1][1] if state.steps else None
        last_row = catalog.rows.get(last.object) if last else None
        last_roles = None if last_row is None else self._matcher.tool_roles([last_row])
        agent = bounded(state.agent_words)
        return Retrieved(
            tools=self.tools,
            agent=catalog.match_words(terms(agent))[:, rows] if agent else None,
            last_result=catalog.match_words(_result_terms(last))[:, rows] if last else None,
            last_tool=None if last_row is None else self._matcher.tool(last_row, rows),
            supplies=self._graph.among(rows, state),
            mentions=[(at, places[row]) for at, named in mentions for row in named if row in places],
            likeness=self._matcher.likeness(rows),
            turns=[_among(turn, rows) for turn in self._turns],
            roles=self._matcher.tool_roles(rows),
            last_roles=None if last_roles is None else last_roles[0],
            intent=self.match(self._intent),
        )


def _among(match: UtteranceMatch, rows: list[int]) -> UtteranceMatch:
    return replace(match, whole=match.whole[:, rows], clauses=match.clauses[:, :, rows])


def dependencies_of(catalog: Catalog) -> Dependencies:
    if catalog not in _dependencies:
        _dependencies[catalog] = Dependencies(weakref.proxy(catalog))
    return _dependencies[catalog]


def _result_terms(step: Step) -> list[str]:
    return terms((step.result if isinstance(step.result, str) else compact(step.result))[:1_000])


def _choose(catalog: Catalog, graph: Dependencies, state: State, turns: list[UtteranceMatch], cap: int) -> list[int]:
    """Merges the best of each clause and each turn by reciprocal rank, so that no step of the task is crowded out."""
    latest = turns[-1]
    lists = [(1.0, scores) for scores in blend(latest.clauses)]
    lists += [(1.0, blend(latest.whole)), (0.5, latest.whole[By.WORDS] / 2)]
    if not np.isnan(latest.whole[By.MEANING, 0]):
        lists.append((0.7, latest.whole[By.MEANING]))
    lists += [(0.5, blend(turn.whole)) for turn in turns[:-1]]
    lists += [(0.4, scores) for turn in turns[:-1][:1] for scores in blend(turn.clauses)]
    weights, scores = np.array([weight for weight, _ in lists])[:, None], np.stack([scores for _, scores in lists])
    top = np.sort(np.argpartition(-scores, cap - 1, axis=1)[:, :cap], axis=1)
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable"), 1)
    gains = weights * np.maximum(np.take_along_axis(scores, top, 1), 1e-3) ** 0.5 / (3 + np.arange(cap))
    merit: dict[int, float] = {}
    for row, gain in zip(top.ravel().tolist(), gains.ravel().tolist(), strict=True):
        before = merit.get(row, 0.0)
        merit[row] = gain + 0.2 * before if gain > before else before + 0.2 * gain
    ranked = sorted(merit, key=lambda row: (-merit[row], row))
    named = [catalog.rows[w] for w in _NAME.findall(bounded(latest.text)) if w in catalog.rows and len(terms(w)) > 1]
    called = [catalog.rows[step.object] for _, step in state.steps[-4:] if step.object in catalog.rows]
    needed: list[int] = []
    for leader in (*named, *ranked[:_LEADERS]):
        producers = sorted(graph.producers(leader), key=lambda edge: (-edge[1] - merit.get(edge[0], 0.0), edge[0]))
        needed += [*(row for row, strength in producers[:2] if strength >= 0.6), *graph.profile(leader).mentions[:2]]
    head = cap * 2 // 3
    return list(dict.fromkeys([*named, *ranked[:head], *called, *needed, *ranked[head:]]))[:cap]


def _neighbours(
    catalog: Catalog, matcher: Matcher, state: State, turns: list[UtteranceMatch], chosen: list[int]
) -> list[int]:
    """The plain tools of the servers in play. A goal starts with a look, which may share no word with it."""
    called = [catalog.rows[step.object] for _, step in state.steps[-6:] if step.object in catalog.rows]
    if (servers := catalog.servers) is not None:
        near = np.isin(servers, servers[[*called, *chosen[:_LEADERS]]])
    else:
        near = np.full(len(catalog.tools), len(catalog.tools) <= _ONE_SERVICE)
    near[chosen] = False
    rows = np.flatnonzero(near).tolist()
    if len(rows) <= _NEIGHBOURS:
        return rows
    match = np.max([blend(turn.clauses).max(axis=0) for turn in turns], axis=0)[rows]
    tools = [catalog.tools[row] for row in rows]
    plain = [0.2 * (tool.effect == "read") - 0.03 * sum(p.required for p in tool.parameters) for tool in tools]
    like_last = 0.3 * blend(matcher.tool(called[-1], rows)) if called else 0.0
    return [rows[at] for at in _best(match + np.array(plain) + like_last, _NEIGHBOURS)]


def _best(scores: Floats, count: int) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")[:count]]
