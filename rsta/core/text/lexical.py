"""BM25 over terms."""

import logging
from collections.abc import Iterable, Sequence

import bm25s
import numpy as np

from rsta.core.values import Floats

logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG


class LexicalIndex:
    """Scores documents against a query's terms, by BM25."""

    def __init__(self, documents: Sequence[Sequence[str]], *, k1: float = 1.2, b: float = 0.6) -> None:
        self.size = len(documents)
        self._vocabulary: dict[str, int] = {}
        ids = [[self._vocabulary.setdefault(term, len(self._vocabulary)) for term in terms] for terms in documents]
        self._bm25 = bm25s.BM25(k1=k1, b=b)
        if self._vocabulary:
            self._bm25.index((ids, dict(self._vocabulary)), show_progress=False, create_empty_token=False)
            self._starts: list[int] = self._bm25.scores["indptr"].tolist()
        self.rarest = float(np.log(1 + (self.size - 0.5) / 1.5)) if self.size else 1.0
        """The weight of a term that one document has. Dividing by it makes catalogs of any size comparable."""

    def scores(self, terms: Iterable[str]) -> Floats:
        # Sorted, because the order of a sum changes its last digit.
        ids = sorted({self._vocabulary[term] for term in terms if term in self._vocabulary})
        if not ids:
            return np.zeros(self.size, dtype=np.float32)
        # One sum over all the terms' postings, where the library would make one for each term.
        postings, matrix = [slice(self._starts[at], self._starts[at + 1]) for at in ids], self._bm25.scores
        documents, weights = (np.concatenate([matrix[name][one] for one in postings]) for name in ("indices", "data"))
        return np.bincount(documents, weights, self.size).astype(np.float32)

    def totals(self) -> Floats:
        """Each document's score for a query with all of its terms."""
        if not self._vocabulary:
            return np.zeros(self.size, dtype=np.float32)
        matrix = self._bm25.scores
        return np.bincount(matrix["indices"], weights=matrix["data"], minlength=self.size).astype(np.float32)
