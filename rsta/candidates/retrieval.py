"""Picks the tools worth grounding: by words and meaning, clause by clause, with the tools they depend on."""

import re
import weakref
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.dependencies import Dependencies
from rsta.candidates.matching import Matcher
from rsta.core.locks import cached_property
from rsta.core.protocols import Preranker
from rsta.core.retrieved import By, FoundTools, Retrieved, ToolShortlist, UtteranceMatch, blend
from rsta.core.state import State, Step
from rsta.core.text.clauses import bounded
from rsta.core.text.encoder import Encoder
from rsta.core.text.words import terms
from rsta.core.tools import Tool
from rsta.core.values import Floats, compact

RETRIEVED, TAKEN_WHOLE = 24, 72
_NEIGHBOURS, _ONE_SERVICE, _FOR_THE_INTENT = 28, 300, 8
_TURNS, _CALLS = 6, 4
_KEPT_PER_PLACE, _KEPT_AT_LEAST, _MORE_AFTER_A_CALL, _KEPT_FOR_THE_INTENT = 2, 10, 6, 4
_LEADERS, _CLOSEST = 3, 4
_NAME = re.compile(r"(?<![\w./-])[\w./-]*\w")
_dependencies: weakref.WeakKeyDictionary[Catalog, Dependencies] = weakref.WeakKeyDictionary()


class _Searched(NamedTuple):
    """Rows of the catalog."""

    rows: list[int]
    suppliers: Collection[int] = ()
    """Those that may yield what the best matches need."""
    must_stay: Collection[int] = ()


class Retrieval:
    """A small catalog whole; of a large one the best `RETRIEVED` or `least` tools, their neighbours, and the
    `wanted` ones.

    It sets the encoder to work at once, and waits for it only when it must: for `tools` if the catalog is large, and
    else in `finish`.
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
        self._least, self._wanted, self._cap = least, wanted, max(RETRIEVED, least)
        self._is_whole = len(catalog.tools) <= max(self._cap, TAKEN_WHOLE)

    @cached_property
    def tools(self) -> list[Tool]:
        return [self._catalog.tools[row] for row in self._searched.rows]

    @cached_property
    def _searched(self) -> _Searched:
        if self._is_whole:
            return _Searched(list(range(len(self._catalog.tools))))
        catalog, state, turns, cap = self._catalog, self._state, self._turns, self._cap
        merit = _merits(turns, cap)
        ranked = sorted(merit, key=lambda row: (-merit[row], row))
        words = _NAME.findall(bounded(turns[-1].text))
        named = [catalog.rows[word] for word in words if word in catalog.rows and len(terms(word)) > 1]
        called = [catalog.rows[step.object] for _, step in state.steps[-_CALLS:] if step.object in catalog.rows]
        suppliers = _suppliers(self._graph, [*named, *ranked[:_LEADERS]], merit)
        head = cap * 2 // 3
        chosen = list(dict.fromkeys([*named, *ranked[:head], *called, *suppliers, *ranked[head:]]))[:cap]
        chosen += _neighbours(catalog, self._matcher, state, turns, chosen)
        intended = []
        if self._intent.strip():
            match = self._matcher.turn(len(state.events), self._intent)
            intended = _best(match.blended[0] + match.blended[1][-1], _FOR_THE_INTENT)
        asked_for = [catalog.rows[name] for name in self._wanted if name in catalog.rows]
        must_stay = {*named, *called, *intended[:_KEPT_FOR_THE_INTENT], *asked_for}
        return _Searched(sorted({*chosen, *intended, *asked_for}), suppliers, must_stay)

    @cached_property
    def found(self) -> FoundTools:
        """The tools as a pre-ranker sees them."""
        (rows, suppliers, _), last = self._searched, self._last_row
        last_tool = None if last is None else self._matcher.tool(last, rows)
        supplies = [row in suppliers for row in rows]
        return FoundTools(self.tools, [turn.among(rows) for turn in self._turns], last_tool, supplies)

    def shortlist(self, prerank: Preranker, familiar: Collection[str]) -> ToolShortlist | None:
        """Of a large catalog's tools, those that can reach the slate. None if that is all of them.

        A tool stays whatever its chance if it was named, called, intended or wanted, or is among the `familiar` ones.
        """
        # What results hold decides much of what follows a call, and the pre-ranker does not read them.
        size = max(_KEPT_AT_LEAST, _KEPT_PER_PLACE * self._least) + _MORE_AFTER_A_CALL * bool(self._state.steps)
        if self._is_whole or len(self.tools) <= size:
            return None
        chances, (rows, _, must_stay) = prerank(self._state, self.found), self._searched
        staying = (at for at, row in enumerate(rows) if row in must_stay or self.tools[at].name in familiar)
        # The pre-ranker has learned how tasks begin, so it can overlook a plain match on a catalog of another kind.
        closest = _best(self.found.turns[-1].blended[0], _CLOSEST)
        kept = sorted({*[*dict.fromkeys([*closest, *_best(chances, size)])][:size], *staying})
        return ToolShortlist(kept, max(0.0, 1 - float(chances[kept].sum())))

    @property
    def _last_row(self) -> int | None:
        return self._catalog.rows.get(self._state.steps[-1][1].object) if self._state.steps else None

    @cached_property
    def _turns(self) -> list[UtteranceMatch]:
        return [self._matcher.turn(at, utterance.text) for at, utterance in self._state.recent_turns(_TURNS)]

    def match(self, text: str) -> UtteranceMatch | None:
        """Of the agent's sentence with the retrieved tools."""
        if not text.strip():
            return None
        return self._matcher.turn(len(self._state.events), text).among(self._searched.rows)

    def finish(self, shortlist: ToolShortlist | None = None) -> Retrieved:
        """All the tools. Which of them supplies which is worked out only within a shortlist."""
        catalog, state, rows = self._catalog, self._state, self._searched.rows
        places = {row: at for at, row in enumerate(rows)}
        mentions = [(at, self._graph.profile(row).mentions) for row, at in places.items()]
        last = state.steps[-1][1] if state.steps else None
        last_row = self._last_row
        last_roles = None if last_row is None else self._matcher.tool_roles([last_row])
        agent = bounded(state.agent_words)
        return Retrieved(
            tools=self.tools,
            agent=catalog.match_words(terms(agent))[:, rows] if agent else None,
            last_result=catalog.match_words(_result_terms(last))[:, rows] if last else None,
            last_tool=self.found.last_tool,
            supplies=self._graph.among(rows, state, shortlist.kept if shortlist else range(len(rows))),
            mentions=[(at, places[row]) for at, named in mentions for row in named if row in places],
            likeness=self._matcher.likeness(rows),
            turns=self.found.turns,
            roles=self._matcher.tool_roles(rows),
            last_roles=None if last_roles is None else last_roles[0],
            intent=self.match(self._intent),
        )


def dependencies_of(catalog: Catalog) -> Dependencies:
    if catalog not in _dependencies:
        _dependencies[catalog] = Dependencies(weakref.proxy(catalog))
    return _dependencies[catalog]


def _result_terms(step: Step) -> list[str]:
    return terms((step.result if isinstance(step.result, str) else compact(step.result))[:1_000])


def _merits(turns: list[UtteranceMatch], cap: int) -> dict[int, float]:
    """Merges the best of each clause and each turn by reciprocal rank, so that no step of the task is crowded out."""
    latest = turns[-1]
    lists = [(1.0, scores) for scores in latest.blended[1]]
    lists += [(1.0, latest.blended[0]), (0.5, latest.whole[By.WORDS] / 2)]
    if not np.isnan(latest.whole[By.MEANING, 0]):
        lists.append((0.7, latest.whole[By.MEANING]))
    lists += [(0.5, turn.blended[0]) for turn in turns[:-1]]
    lists += [(0.4, scores) for turn in turns[:-1][:1] for scores in turn.blended[1]]
    weights, scores = np.array([weight for weight, _ in lists])[:, None], np.stack([scores for _, scores in lists])
    top = np.sort(np.argpartition(-scores, cap - 1, axis=1)[:, :cap], axis=1)
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1, kind="stable"), 1)
    gains = weights * np.maximum(np.take_along_axis(scores, top, 1), 1e-3) ** 0.5 / (3 + np.arange(cap))
    merit: dict[int, float] = {}
    for row, gain in zip(top.ravel().tolist(), gains.ravel().tolist(), strict=True):
        before = merit.get(row, 0.0)
        merit[row] = gain + 0.2 * before if gain > before else before + 0.2 * gain
    return merit


def _suppliers(graph: Dependencies, leaders: list[int], merit: dict[int, float]) -> list[int]:
    """The tools that may yield the ids that these need, and those that their descriptions name."""
    needed: list[int] = []
    for leader in leaders:
        producers = sorted(graph.producers(leader), key=lambda edge: (-edge[1] - merit.get(edge[0], 0.0), edge[0]))
        needed += [*(row for row, strength in producers[:2] if strength >= 0.6), *graph.profile(leader).mentions[:2]]
    return needed


def _neighbours(
    catalog: Catalog, matcher: Matcher, state: State, turns: list[UtteranceMatch], chosen: list[int]
) -> list[int]:
    """The plain tools of the servers in play. A goal starts with a look, which may share no word with it."""
    called = [catalog.rows[step.object] for _, step in state.steps[-6:] if step.object in catalog.rows]
    if (servers := catalog.servers) is not None:
        near = (servers == servers[[*called, *chosen[:_LEADERS]], None]).any(axis=0)
    else:
        near = np.full(len(catalog.tools), len(catalog.tools) <= _ONE_SERVICE)
    near[chosen] = False
    rows = np.flatnonzero(near).tolist()
    if len(rows) <= _NEIGHBOURS:
        return rows
    match = np.vstack([turn.blended[1][:, rows] for turn in turns]).max(axis=0)
    tools = [catalog.tools[row] for row in rows]
    plain = [0.2 * (tool.effect == "read") - 0.03 * sum(p.required for p in tool.parameters) for tool in tools]
    like_last = 0.3 * blend(matcher.tool(called[-1], rows)) if called else 0.0
    return [rows[at] for at in _best(match + np.array(plain) + like_last, _NEIGHBOURS)]


def _best(scores: Floats, count: int) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")[:count]]
