"""How alike items and words are: by their terms and, given an encoder, by meaning."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rsta.core.text.encoder import Encoder
from rsta.core.text.vectors import Embedding, VectorCache
from rsta.core.text.words import term_set
from rsta.core.values import Floats
from rsta.principal.items import ItemFacts

_KEPT = 20_000
_MOST_NEW = 250
"""Texts that one request waits for. With more it goes by words, and the next has fewer left."""


class Vectors:
    """Embeds the texts that are compared for a principal, and caches their vectors."""

    def __init__(self, cache_folder: Path) -> None:
        self._folder = cache_folder
        self._known: dict[str, Floats] = {}

    def of(self, texts: Sequence[str], encoder: Encoder | None) -> dict[str, Floats] | None:
        if encoder is None:
            return None
        found = {text: vector for text in texts if (vector := self._known.get(text)) is not None}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            embedding = Embedding(new, encoder, VectorCache(self._folder, encoder))
            enough = max(0, embedding.remaining - _MOST_NEW)
            while embedding.remaining > enough:
                embedding.fill_some()
            if embedding.remaining:
                return None
            found |= dict(zip(new, embedding.matrix, strict=True))
            if len(self._known) > _KEPT:
                self._known.clear()
            self._known.update(found)
        return found


class Likeness:
    """Measures how alike a list of items is to texts and to other items.

    Each result has a row for each item.
    """

    def __init__(self, items: Sequence[ItemFacts], vectors: dict[str, Floats] | None) -> None:
        self._items, self._vectors = items, vectors
        self._counts = Counter(term for item in items for term in item.title_terms)

    @property
    def has_meaning(self) -> bool:
        return self._vectors is not None

    def meaning(self, texts: Sequence[str]) -> Floats:
        if self._vectors is None or not texts or not self._items:
            return np.zeros((len(self._items), len(texts)), dtype=np.float32)
        own, others = (np.array([self._vectors[t] for t in some]) for some in ([g.title for g in self._items], texts))
        return np.einsum("aw,bw->ab", own, others)  # type: ignore[no-any-return]

    def coverage(self, texts: Sequence[str]) -> Floats:
        """The share of each text's terms that an item has. One in its description alone counts half."""
        wanted = [term_set(text) for text in texts]
        shares = [
            [(len(own & item.kind_terms) + len(own & item.terms)) / (2 * len(own) or 1) for own in wanted]
            for item in self._items
        ]
        return np.array(shares, dtype=np.float32).reshape(len(self._items), len(texts))

    def wording(self, others: Sequence[ItemFacts]) -> Floats:
        """A term that few of the items have says more."""
        own, theirs = [item.title_terms for item in self._items], [item.title_terms for item in others]
        weight = {term: self._weight(term) for term in frozenset().union(*own, *theirs)}
        sizes = [
            [math.sqrt(math.fsum(map(weight.__getitem__, terms))) or 1 for terms in some] for some in (own, theirs)
        ]
        shared = [[math.fsum(map(weight.__getitem__, one & other)) for other in theirs] for one in own]
        return np.asarray(np.reshape(shared, (len(own), len(theirs))) / np.outer(sizes[0], sizes[1]), dtype=np.float32)

    def _weight(self, term: str) -> float:
        rarity = math.log(1 + len(self._items) / (self._counts[term] + 0.5))
        return rarity * (0.3 if term.isdigit() and len(term) < 3 else 1.0)
