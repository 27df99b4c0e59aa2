"""Compares texts with a catalog, by words and, given an encoder, by meaning."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.spans import Form, form_of
from rsta.core.retrieved import ROLES, By, UtteranceMatch, blend
from rsta.core.state import State
from rsta.core.text.clauses import clauses, refused_terms
from rsta.core.text.encoder import Encoder
from rsta.core.text.words import terms
from rsta.core.values import Floats
from rsta.sources.tools.tool_lists import item_title

_SORTS = {Form.PATH: "file", Form.URL: "url", Form.EMAIL: "email"}
_DOTTED = re.compile(r"(?<![\w/:@.~-])[\w/:@~-]+(?:\.[\w/:@-]+)+")
_HISTORY = 5
_UNRELATED = 0.25
_MOST_FROM_SERVER = 0.4
_REMEMBERED_MATCHES = 8_000


class Matcher:
    def __init__(self, catalog: Catalog, encoder: Encoder | None) -> None:
        self._catalog = catalog
        self._encoder = encoder
        self._recent = catalog.recent_matches
        self._vectors = catalog.vectors if encoder else None

    def start(self, text: str) -> None:
        """Sets the encoder to work on a text that `turn` will be asked for."""
        if self._encoder and self._vectors is not None and (text, True) not in self._recent:
            self._encoder.start(clauses(text))

    def turn(self, position: int, text: str) -> UtteranceMatch:
        """Earlier turns come back at every step, so their matches are kept."""
        key = text, self._vectors is not None
        matches = self._recent.get(key)
        if matches is None:
            if len(self._recent) * len(self._catalog.tools) > _REMEMBERED_MATCHES:
                self._recent.clear()
            matches = self._recent[key] = self._match(text)
        vectors = self._encoder.encode_all(clauses(text)) if self._encoder and self._vectors is not None else None
        return UtteranceMatch(position, text, matches[0], matches[1:], self._roles(vectors))

    def tool_roles(self, rows: Sequence[int]) -> Floats | None:
        """Each tool's likeness to each of `ROLES`, by its description and by its name."""
        return self._roles(None if self._vectors is None else self._vectors[:, rows].mean(axis=0))

    def _roles(self, vectors: Floats | None) -> Floats | None:
        """Less the mean, since a text that is like all roles has none in particular."""
        if vectors is None or self._encoder is None:
            return None
        likeness = np.einsum("tw,rw->tr", vectors, _role_vectors(self._encoder))
        return np.asarray(likeness - likeness.mean(axis=1, keepdims=True), dtype=np.float32)

    def _match(self, text: str) -> Floats:
        """The whole text, then each clause."""
        parts, refused = clauses(text), refused_terms(text)
        queries = [[term for term in terms(part) if term not in refused] + _sorts_of_value(part) for part in parts]
        matches = np.empty((1 + len(parts), len(By), len(self._catalog.tools)), dtype=np.float32)
        for match, query in zip(matches[1:], queries, strict=True):
            self._catalog.match_words(query, match)
        matches[0] = matches[1] if len(parts) == 1 else self._catalog.match_words([*chain(*queries)])
        if self._encoder and self._vectors is not None:
            vectors = self._encoder.encode_all(parts)
            # The whole is the weighted sum of its clauses: a second pass would double the cost.
            whole = np.array([len(query) + 1 for query in queries], dtype=np.float32) @ vectors
            vectors = np.vstack([whole / max(float(np.linalg.norm(whole)), 1e-9), vectors])
            matches[:, By.MEANING :] = (self._vectors @ vectors.T).transpose(2, 0, 1)
            if self._encoder.multilingual and not (matches[0, By.WORDS] > 0).any():
                # The ranker takes no shared words for no fit, but across languages there are none to share.
                matches[:, By.WORDS] = np.maximum(0, 4 * (matches[:, By.MEANING] - _UNRELATED))
                matches[:, By.NAME] = np.clip(2 * (matches[:, By.NAME_MEANING] - _UNRELATED), 0, 1)
        if (servers := self._catalog.servers) is not None:
            scores = blend(matches)
            overall = (0.4 * scores[0] + (scores[1:] - 0.7 * scores[1:].max(axis=1, keepdims=True)).max(axis=0)) / 1.4
            best = np.full(servers.max() + 1, -np.inf, dtype=np.float32)
            np.maximum.at(best, servers, overall)
            matches[:, By.SERVER] = np.minimum(best[servers] - overall, _MOST_FROM_SERVER)
        return matches

    def history(self, state: State) -> Floats | None:
        given = state.principal.get("history")
        if not isinstance(given, list) or not given:
            return None
        turns = [self._catalog.match_words(terms(title)) for title in _titles(given)]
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
            places = [columns.setdefault(term, len(columns)) for text in texts for term in text]
            sizes = np.array([len(text) for text in texts], dtype=np.intp)
            vectors = np.zeros((len(rows), len(columns)), dtype=np.float32)
            owners = np.repeat(np.arange(len(rows)), sizes)
            vectors[owners, places] = sizes[owners] ** -0.5
        return np.asarray(vectors @ vectors.T, dtype=np.float32)

    def tool(self, row: int, rows: Sequence[int]) -> Floats:
        match = self._catalog.match_words(self._catalog.title_terms[row])[:, rows]
        if self._vectors is not None:
            match[By.MEANING :] = np.einsum("vtw,vw->vt", self._vectors[:, rows], self._vectors[:, row])
        return match


@lru_cache(maxsize=2)
def _role_vectors(encoder: Encoder) -> Floats:
    return np.array([encoder.encode_once(text) for text in ROLES.values()])


def _sorts_of_value(text: str) -> list[str]:
    """A request to "read notes.md" is about a file without saying so."""
    forms = (form_of(word) for word in _DOTTED.findall(text))
    return [_SORTS[form] for form in forms if form in _SORTS][:2]


def _titles(history: list[object]) -> list[str]:
    return [item_title(item)[:300] for item in history[-_HISTORY:]]
