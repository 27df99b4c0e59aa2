"""Vectors of catalog texts, cached on disk by content and filled in the background."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path

import numpy as np

from rsta.core.text.encoder import Encoder
from rsta.core.values import Floats, digest

logger = logging.getLogger(__name__)

_BATCH = 64


class VectorCache:
    """Keeps one encoder's vectors on disk, by the content of their texts.

    A cache only: if its file is damaged or read-only, vectors are computed again.
    """

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self._path = folder / f"vectors-{encoder.fingerprint}.sqlite"

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=2)) as connection, connection:
            connection.execute("PRAGMA synchronous=OFF")
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (hash TEXT PRIMARY KEY, vector BLOB NOT NULL)")
            yield connection

    def read(self, hashes: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        try:
            with self._connection() as connection:
                for start in range(0, len(hashes), 500):
                    some = hashes[start : start + 500]
                    marks = ",".join("?" * len(some))
                    found.update(connection.execute(f"SELECT hash, vector FROM vectors WHERE hash IN ({marks})", some))
        except (sqlite3.Error, OSError) as error:
            logger.warning("Cannot read the vector cache %s: %s", self._path, error)
        return found

    def write(self, vectors: dict[str, bytes]) -> None:
        try:
            with self._connection() as connection:
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
        except (sqlite3.Error, OSError) as error:
            logger.debug("Cannot write the vector cache %s: %s", self._path, error)


class Embedding:
    """The vectors of some texts. `matrix` may be read once `finished` is set."""

    def __init__(self, texts: Sequence[str], encoder: Encoder, cache: VectorCache) -> None:
        self.matrix: Floats = np.zeros((len(texts), encoder.width), dtype=np.float32)
        self.finished = threading.Event()
        self._encoder, self._cache = encoder, cache
        self._filling = threading.Lock()
        hashes = [digest(text) for text in texts]
        stored = cache.read(hashes)
        known = [len(stored.get(key, b"")) == encoder.width * 2 for key in hashes]
        packed = b"".join(stored[key] for key in compress(hashes, known))
        self.matrix[np.array(known, dtype=bool)] = np.frombuffer(packed, dtype=np.float16).reshape(-1, encoder.width)
        self._pending = [(row, hashes[row], text) for row, text in enumerate(texts) if not known[row]]
        if not self._pending:
            self.finished.set()

    @property
    def remaining(self) -> int:
        return len(self._pending)

    def fill_some(self) -> None:
        """Encodes one batch. Each batch is saved, so an interrupted run loses little."""
        with self._filling:
            fresh = {}
            for row, key, text in self._pending[-_BATCH:]:
                # Rounded as in the cache, so that a warm start ranks exactly as the cold one did.
                vector = self._encoder.encode_once(text).astype(np.float16)
                self.matrix[row] = vector
                fresh[key] = vector.tobytes()
            self._cache.write(fresh)
            del self._pending[-_BATCH:]
            if not self._pending:
                self.finished.set()
