"""Gives catalogs their indexes and vectors without making a request wait long."""

import atexit
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.candidates.retrieval import dependencies_of
from rsta.core.locks import KeyedLocks
from rsta.core.text.encoder import Encoder, EncoderLoader
from rsta.core.text.vectors import Embedding, VectorCache
from rsta.core.tools import Tool

PATIENCE_SECONDS = 8.0
_TEXTS_WORTH_WAITING_FOR = 1_200
_QUIET_SECONDS = 0.05
"""Tools are studied only this long after a slate began, since both need the interpreter."""
_HEAD_START_SECONDS = 2.0
"""For the handshake and the first slate, which take longer than later ones."""
_MOST_STUDIED = 20_000
"""As many as the caches by tool hold."""


class Indexer:
    """Embeds catalogs in the background, and holds the encoder that does it."""

    def __init__(self, loader: EncoderLoader, cache_folder: Path) -> None:
        self._loader = loader
        self._cache_folder = cache_folder
        self._starting, self._listing_workers = KeyedLocks(), threading.Lock()
        self._deadlines: weakref.WeakKeyDictionary[Embedding, float] = weakref.WeakKeyDictionary()
        self._workers: list[threading.Thread] = []
        self._prepared: weakref.WeakSet[Catalog] = weakref.WeakSet()
        self._closed, self._last_request = False, time.monotonic()
        atexit.register(self.close)

    def prepare(self, catalog: Catalog, study: Callable[[Tool], None]) -> None:
        """Starts on the service's own catalog, once, without holding up the handshake or a request.

        `study` works out what ranking derives from a tool alone, for which its first retrieval would pay otherwise.
        """
        if catalog not in self._prepared:
            self._prepared.add(catalog)
            arguments = weakref.ref(catalog), study
            threading.Thread(target=self._index, args=arguments, name="rsta-index", daemon=True).start()

    def _index(self, reference: Callable[[], Catalog | None], study: Callable[[Tool], None]) -> None:
        """A weak reference lets the work stop when the catalog is replaced."""
        if catalog := reference():
            catalog.build_indexes()
            if (encoder := self._loader.wait(None)) and not self._closed:
                self._embedding(catalog, encoder)
        time.sleep(_HEAD_START_SECONDS)
        for row in range(min(len(catalog.tools), _MOST_STUDIED) if catalog else 0):
            del catalog
            while (rest := self._last_request + _QUIET_SECONDS - time.monotonic()) > 0:
                time.sleep(rest)
            if self._closed or not (catalog := reference()):
                return
            dependencies_of(catalog).profile(row)
            study(catalog.tools[row])

    def encoder(self) -> Encoder | None:
        return self._loader.wait(PATIENCE_SECONDS)

    def encoder_for(self, catalog: Catalog) -> tuple[Encoder | None, str | None]:
        """The encoder if the catalog's vectors are ready; else None and a warning that says why not."""
        encoder, self._last_request = self.encoder(), time.monotonic()
        if encoder is None:
            return None, f"Ranked by words alone: the text encoder {self._loader.why_absent()}."
        embedding = self._embedding(catalog, encoder)
        if embedding.finished.wait(max(0.0, self._deadlines.get(embedding, 0.0) - time.monotonic())):
            return encoder, None
        share = 1 - embedding.remaining / len(embedding.matrix)
        return None, f"Ranked by words alone: the text encoder has indexed {share:.0%} of the catalog so far."

    def status(self, catalog: Catalog) -> str:
        encoder = self.encoder()
        if encoder is None:
            return f"{self._loader.name or 'it'} {self._loader.why_absent()}, so ranking uses words alone"
        remaining = self._embedding(catalog, encoder).remaining
        return f"{self._loader.name}, " + (
            f"{remaining:,} texts to go (see rsta index)" if remaining else "all indexed"
        )

    def finish(self, catalog: Catalog, progress: Callable[[int, int], None] = lambda done, total: None) -> bool:
        """Waits as long as it takes. False if there is no encoder."""
        encoder = self._loader.wait(None)
        if encoder is None:
            return False
        embedding = self._embedding(catalog, encoder)
        while not embedding.finished.wait(0.2) and not self._closed:
            progress(len(embedding.matrix) - embedding.remaining, len(embedding.matrix))
        return embedding.finished.is_set()

    def close(self) -> None:
        """The runtime aborts the process if it exits in the middle of encoding, so the workers are awaited."""
        self._closed = True
        atexit.unregister(self.close)
        self._loader.settle()
        for worker in self._workers:
            worker.join()

    def _embedding(self, catalog: Catalog, encoder: Encoder) -> Embedding:
        with self._starting.holding(id(catalog)):
            if catalog.embedding is None:
                embedding = Embedding(catalog.texts_to_encode(), encoder, VectorCache(self._cache_folder, encoder))
                if embedding.remaining <= _TEXTS_WORTH_WAITING_FOR:
                    self._deadlines[embedding] = time.monotonic() + PATIENCE_SECONDS
                if embedding.remaining:
                    # A weak reference lets the work stop when a request's catalog is dropped.
                    worker = threading.Thread(target=self._fill, args=(weakref.ref(embedding),), daemon=True)
                    with self._listing_workers:
                        self._workers = [*(w for w in self._workers if w.is_alive()), worker]
                        worker.start()
                catalog.embedding = embedding
            return catalog.embedding

    def _fill(self, reference: Callable[[], Embedding | None]) -> None:
        while not self._closed and (embedding := reference()) is not None and embedding.remaining:
            embedding.fill_some()
            del embedding
