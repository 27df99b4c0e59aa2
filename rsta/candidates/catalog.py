"""A set of tools and items with its indexes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rsta.core.locks import cached_property
from rsta.core.retrieved import By
from rsta.core.text.lexical import LexicalIndex
from rsta.core.text.vectors import Embedding
from rsta.core.text.words import spoken, terms
from rsta.core.tools import SetAside, Tool, server_of
from rsta.core.values import Floats, compact
from rsta.sources.tools.tool_lists import item_title

_SENTENCE = re.compile(r"(?<=[.!?:])\s+|\n+")
_BOILERPLATE_FROM = 4
_DESCRIPTION_TERMS, _PARAMETER_TERMS = 120, 80


class _Indexes(NamedTuple):
    words: LexicalIndex
    names: LexicalIndex
    name_totals: Floats
    parameters: LexicalIndex
    phrases: LexicalIndex


class Catalog:
    """A fixed set of tools, with the indexes by which they are searched."""

    def __init__(self, tools: Sequence[Tool], set_aside: Sequence[SetAside] = ()) -> None:
        self.tools = list(tools)
        self.set_aside = list(set_aside)
        self.rows = {tool.name: row for row, tool in enumerate(self.tools)}
        self.titles = [item_title(tool.definition) if tool.kind == "item" else tool.name for tool in self.tools]
        self.embedding: Embedding | None = None
        self.recent_matches: dict[tuple[str, bool], Floats] = {}

    def get(self, name: str) -> Tool | None:
        return self.tools[self.rows[name]] if name in self.rows else None

    @cached_property
    def text(self) -> str:
        """Everything that ranking depends on, as the log stores it."""
        entries = [{"effect": t.effect, "definition": t.definition} for t in self.tools]
        return compact(entries)

    @cached_property
    def summaries(self) -> list[str]:
        """Descriptions without the sentences that many tools share, which would drown what tells them apart."""
        sentences = [_SENTENCE.split(tool.description[:2_000].strip()) for tool in self.tools]
        counts = Counter(sentence for own in sentences for sentence in set(own))
        return [" ".join([s for s in own if counts[s] < _BOILERPLATE_FROM] or own) for own in sentences]

    @cached_property
    def summary_terms(self) -> list[list[str]]:
        return [terms(summary)[:_DESCRIPTION_TERMS] for summary in self.summaries]

    @cached_property
    def title_terms(self) -> list[list[str]]:
        return [terms(title) for title in self.titles]

    @cached_property
    def _indexes(self) -> _Indexes:
        parameters = [_parameter_terms(tool) for tool in self.tools]
        texts = list(zip(self.title_terms, self.summary_terms, parameters, strict=True))
        names = LexicalIndex([sorted(set(name)) for name in self.title_terms], b=0.0)
        return _Indexes(
            words=LexicalIndex([name * 2 + summary + taken for name, summary, taken in texts], b=0.4),
            names=names,
            name_totals=np.maximum(names.totals(), 1e-9),
            parameters=LexicalIndex(parameters),
            phrases=LexicalIndex([_pairs(name) + _pairs(summary[:40]) for name, summary, _ in texts]),
        )

    @cached_property
    def servers(self) -> NDArray[np.intp] | None:
        """A number for each tool's server; None if there are no two."""
        names = [(tool.kind == "tool" and server_of(tool.name)) or tool.name for tool in self.tools]
        distinct, numbers = np.unique(names, return_inverse=True)
        return numbers if 1 < len(distinct) < len(names) else None

    def build_indexes(self) -> None:
        _ = self._indexes

    def texts_to_encode(self) -> list[str]:
        """Each tool whole, then each name alone."""
        names = [
            title if tool.kind == "item" else spoken(title) for title, tool in zip(self.titles, self.tools, strict=True)
        ]
        wholes = [
            summary if tool.kind == "item" else f"{name}: {summary}"
            for name, summary, tool in zip(names, self.summaries, self.tools, strict=True)
        ]
        return [*wholes, *names]

    @property
    def vectors(self) -> Floats | None:
        """Shaped (2, tools, width), once every text is encoded."""
        if self.embedding is None or not self.embedding.finished.is_set():
            return None
        return self.embedding.matrix.reshape(2, len(self.tools), self.embedding.matrix.shape[1])

    def match_words(self, query: Sequence[str], into: Floats | None = None) -> Floats:
        """A match of terms, in order, against every tool. Its rows of meaning are left NaN."""
        indexes = self._indexes
        match = np.empty((len(By), len(self.tools)), dtype=np.float32) if into is None else into
        match[By.WORDS] = indexes.words.scores(query) / indexes.words.rarest
        match[By.NAME] = indexes.names.scores(query) / indexes.name_totals
        match[By.PARAMETERS] = indexes.parameters.scores(query) / indexes.parameters.rarest
        match[By.PHRASES] = indexes.phrases.scores(_pairs(query)) / indexes.phrases.rarest
        match[By.SERVER], match[By.MEANING :] = 0.0, np.nan
        return match

    def word_scores(self, query: Iterable[str]) -> Floats:
        return self._indexes.words.scores(query)


def _pairs(words: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(words)]


def _parameter_terms(tool: Tool) -> list[str]:
    names = terms(" ".join(p.name for p in tool.parameters))
    rest = " ".join(f"{' '.join(map(str, p.choices[:12]))} {p.description[:100]}" for p in tool.parameters[:20])
    return (names + terms(rest))[:_PARAMETER_TERMS]
