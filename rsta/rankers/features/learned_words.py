"""What the words of a request, a result and a tool say, by small models that were learned in place of word lists.

They know only terms that many unrelated services share, such as "list", "rename" and "which".
"""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from rsta.core.locks import cached_property
from rsta.core.state import State, Step
from rsta.core.text.classifier import TermClassifier
from rsta.core.text.clauses import bounded, clauses
from rsta.core.text.words import name_terms, terms, tokens
from rsta.core.tools import Tool, server_of
from rsta.core.values import Floats, JsonObject, compact
from rsta.rankers.features.columns import Column, Columns, behind, behind_in_group, rank, shares

_MOST_TERMS, _RESULT_TEXT = 60, 200
SIMILARITY_WEIGHT = 8.0
"""What plain similarity counts beside an association, which is learned as a correction to it."""


class Cues(NamedTuple):
    """A moment as terms, each marked with the place where it stands."""

    moment: tuple[str, ...]
    request: tuple[str, ...]
    clauses: tuple[tuple[str, ...], ...]
    tools: tuple[tuple[str, ...], ...]


def cues_of(state: State, tools: Sequence[Tool]) -> Cues:
    by_name = {tool.name: tool for tool in tools}
    steps, this_turn = [step for _, step in state.steps], state.steps_this_turn
    wrote = any(step.object in by_name and by_name[step.object].effect != "read" for step in this_turn)
    moment = [f"calls {min(len(this_turn), 3)}", "has written" if wrote else "has not written"]
    moment += ["new turn"] if steps and not this_turn else []
    moment += text_cues(state.latest_words)
    if steps:
        last = steps[-1]
        moment += [f"after {term}" for term in short_name(last.object)]
        moment += ["after a plural"] if is_plural(last.object) else []
        moment += [f"after a {by_name[last.object].effect}"] if last.object in by_name else []
        moment += [f"before {term}" for step in this_turn[-5:-1] for term in short_name(step.object)]
    if this_turn:
        moment += _result_cues(this_turn[-1])
    parts = tuple(map(text_cues, clauses(state.latest_words)))
    return Cues(tuple(dict.fromkeys(moment)), text_cues(state.latest_words), parts, tuple(map(tool_cues, tools)))


@lru_cache(maxsize=1_024)
def text_cues(text: str) -> tuple[str, ...]:
    """Small words count here, and so do the word that opens each clause and a question mark.

    A past form is a cue of its own: stemming would take "who deleted it" for a wish to delete.
    """
    said = [
        f"{'past' if _is_past(word) else 'said'} {term}"
        for word in tokens(bounded(text))
        for term in terms(word, keep_stop_words=True)
        if term.isalpha()
    ]
    opens = [f"opens {term}" for clause in clauses(text) for term in terms(clause[:40], keep_stop_words=True)[:1]]
    marks = ["question mark"] if "?" in text or "？" in text else []
    return tuple(dict.fromkeys([*marks, *opens, *said]))[:_MOST_TERMS]


def _is_past(word: str) -> bool:
    return len(word) > 4 and word.endswith("ed") and not word.endswith("eed")


def intent_cues(intent: str) -> tuple[str, ...]:
    """An agent first remarks on the last result, and ends with what it will do."""
    return (*text_cues(intent), *(f"last {cue}" for cue in text_cues(clauses(intent)[-1])))


@lru_cache(maxsize=20_000)
def tool_cues(tool: Tool) -> tuple[str, ...]:
    name, required = short_name(tool.name), [p for p in tool.parameters if p.required]
    found = [
        tool.effect,
        f"requires {min(len(required), 3)}",
        "plural" if is_plural(tool.name) else "singular",
        *(f"first {term}" for term in name[:1]),
        *(f"name {term}" for term in name),
        *(f"takes {term}" for parameter in required[:4] for term in name_terms(parameter.name)),
        *(f"text {term}" for term in terms(tool.description[:160])[:12]),
    ]
    return tuple(dict.fromkeys(found))


def short_name(name: str) -> tuple[str, ...]:
    """The terms of a tool's name, without its server's."""
    return name_terms(name.removeprefix(server_of(name)))[:6]


def is_plural(name: str) -> bool:
    """Stemming takes `get_order` and `get_orders` for the same."""
    return name.endswith("s") and not name.endswith(("ss", "us", "is"))


def _result_cues(step: Step) -> list[str]:
    text = (step.result if isinstance(step.result, str) else compact(step.result))[:_RESULT_TEXT]
    found = [f"result {term}" for term in terms(text, keep_stop_words=True) if term.isalpha()][:12]
    return [*found, "result failed"] if step.failed else found


@dataclass(frozen=True, eq=False)
class Associations:
    """Which terms of a tool go with which terms of a moment, as the product of two small vectors."""

    cues: list[str]
    cue_vectors: Floats
    tool_terms: list[str]
    tool_vectors: Floats

    @cached_property
    def _rows(self) -> tuple[dict[str, int], dict[str, int]]:
        return {cue: at for at, cue in enumerate(self.cues)}, {term: at for at, term in enumerate(self.tool_terms)}

    @cached_property
    def vector_of(self) -> Callable[[tuple[str, ...]], Floats]:
        """Gives the vector of a tool's terms."""
        return lru_cache(maxsize=20_000)(partial(_pooled, rows=self._rows[1], vectors=self.tool_vectors))

    def scores(self, cues: Sequence[str], tools: Sequence[tuple[str, ...]]) -> Floats:
        moment = np.tanh(_pooled(cues, self._rows[0], self.cue_vectors))
        return np.asarray((np.array([*map(self.vector_of, tools)]) * moment).sum(axis=1), dtype=np.float32)

    def as_json(self) -> JsonObject:
        vectors = np.vstack([self.cue_vectors, self.tool_vectors]).astype("<f2").tobytes()
        return {"cues": self.cues, "tool_terms": self.tool_terms, "vectors": base64.b64encode(vectors).decode()}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "Associations":
        cues, tool_terms = stored["cues"], stored["tool_terms"]
        flat = np.frombuffer(base64.b64decode(stored["vectors"]), dtype="<f2").astype(np.float32)
        vectors = flat.reshape(len(cues) + len(tool_terms), -1)
        return cls(cues, vectors[: len(cues)], tool_terms, vectors[len(cues) :])


def term_weight(term: str) -> float:
    """The many words of a text would drown the few that name a tool."""
    return 0.4 if term.startswith(("said ", "past ", "text ", "result ", "before ", "takes ")) else 1.0


def _pooled(found: Sequence[str], rows: dict[str, int], vectors: Floats) -> Floats:
    known = [term for term in found if term in rows]
    weights = np.array([term_weight(term) for term in known], dtype=np.float32)
    return np.asarray((vectors[[rows[term] for term in known]] * weights[:, None]).sum(axis=0))


@dataclass(frozen=True, eq=False)
class WordModels:
    """The models of this module that one bundled model was trained with."""

    request: TermClassifier
    """Whether a request leads to a write, and to several calls."""
    moment: TermClassifier
    """Whether the task is done, a write comes next, and one is still due."""
    intent: TermClassifier
    """Whether an agent's sentence announces a call, and a write."""
    next_tool: Associations
    intended_tool: Associations

    def as_json(self) -> JsonObject:
        classifiers = {name: getattr(self, name).weights for name in ("request", "moment", "intent")}
        return classifiers | {name: getattr(self, name).as_json() for name in ("next_tool", "intended_tool")}

    @classmethod
    def from_json(cls, stored: JsonObject) -> "WordModels":
        request, moment, intent = (TermClassifier(stored[name]) for name in ("request", "moment", "intent"))
        next_tool, intended_tool = (Associations.from_json(stored[name]) for name in ("next_tool", "intended_tool"))
        return cls(request, moment, intent, next_tool, intended_tool)


def similarity_of(known: Columns) -> Column:
    """The plain match that `next_tool` corrects."""
    return 0.5 * (known["overall_behind"] + known["theme_behind"])


def word_features(models: WordModels, cues: Cues, known: Columns) -> Columns:
    asks_write, asks_several = models.request.chances(cues.request)
    by_clause = [models.request.chances(clause)[0] for clause in cues.clauses]
    done, write_next, write_due = models.moment.chances(cues.moment)
    usual = models.next_tool.scores(cues.moment, cues.tools)
    expected = usual + SIMILARITY_WEIGHT * similarity_of(known)
    writes = np.asarray(known["effect"]) > 0
    return {
        "asks_write": asks_write,
        "asks_several": asks_several,
        "clause_asks_write": max(by_clause),
        "writes_asked_not_made": sum(chance > 0.5 for chance in by_clause) - known["writes_this_turn"],
        "words_done": done,
        "words_write_next": write_next,
        "words_write_due": write_due,
        "effect_asked_share": np.where(writes, max(asks_write, *by_clause), 1 - asks_write / 2),
        "effect_next_share": np.where(writes, write_next, 1 - write_next),
        "usual_behind": behind(usual),
        "usual_in_server_behind": behind_in_group(usual, known["server_number"]),
        "expected_behind": behind(expected),
        "expected_in_server_behind": behind_in_group(expected, known["server_number"]),
        "expected_share": shares(expected, 1.0),
        "expected_rank": rank(expected),
    }


def intent_word_features(models: WordModels, intent: str, cues: Cues, known: Columns) -> Columns:
    said = intent_cues(intent)
    calls, writes = models.intent.chances(said)
    usual = models.intended_tool.scores(said, cues.tools)
    expected = usual + SIMILARITY_WEIGHT * known["intent_behind"]
    return {
        "intent_calls": calls,
        "intent_effect_share": np.where(np.asarray(known["effect"]) > 0, writes, 1 - writes),
        "intent_usual_behind": behind(usual),
        "intent_expected_behind": behind(expected),
        "intent_expected_share": shares(expected, 1.0),
    }
