"""A sentence encoder on onnxruntime, fetched and loaded in the background."""

import hashlib
import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from rsta.core.values import Floats, digest, shorten

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""The commit of the default encoder that the bundled model was trained with. Its owner may change the branch."""
MAX_TOKENS = 64
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_ONE_LANGUAGE_VOCABULARY = 100_000
_RETRY_SECONDS = 300


class Encoder:
    """Turns texts into vectors.

    Unit vectors by mean pooling. Texts go one at a time, because int8 results depend on the rest of a batch.
    """

    def __init__(self, tokenizer_file: Path, weights_file: Path) -> None:
        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        self._tokenizer: Any = tokenizer.compile()
        self.multilingual = self._tokenizer.get_vocab_size() > _ONE_LANGUAGE_VOCABULARY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(weights_file), options, ["CPUExecutionProvider"])
        self._inputs = {given.name for given in self._session.get_inputs()}
        with weights_file.open("rb") as weights:
            self.fingerprint = digest(f"{hashlib.file_digest(weights, 'sha256').hexdigest()} {MAX_TOKENS}")
        self.encode = lru_cache(maxsize=8_192)(self.encode_once)
        self._started: dict[str, Future[Floats]] = {}
        self._helper = ThreadPoolExecutor(1, "rsta-encode")
        self.width = len(self.encode(""))

    def start(self, texts: Sequence[str]) -> None:
        """Begins on another core. The runtime lets go of the interpreter's lock, so the caller can work meanwhile."""
        for text in texts:
            if text not in self._started:
                self._started[text] = job = self._helper.submit(self.encode, text)
                job.add_done_callback(partial(self._started.pop, text))

    def encode_all(self, texts: Sequence[str]) -> Floats:
        """From the last text backwards, to meet the helper halfway."""
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        for at in reversed(range(len(texts))):
            job = self._started.get(texts[at])
            if job and not job.cancel():
                with suppress(CancelledError):  # another request may have wanted the same text
                    job.result()
            vectors[at] = self.encode(texts[at])
        return vectors

    def encode_once(self, text: str) -> Floats:
        """Without the cache of recent texts, which indexing would flush."""
        ids = np.array([self._tokenizer.encode(text[: MAX_TOKENS * 12]).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
        return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9), dtype=np.float32)


def find_encoder(name: str) -> tuple[Path, Path]:
    """The tokenizer and the weights: from a folder, else from the Hugging Face cache, else from the hub.

    A name on the hub may end in `@revision`.
    """
    if Path(name).is_dir():
        weights = next((Path(name, file) for file in _WEIGHTS if Path(name, file).is_file()), None)
        if weights is None:
            raise FileNotFoundError(f"the folder has none of {', '.join(_WEIGHTS)}")
        return Path(name, "tokenizer.json"), weights

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repository, _, named = name.partition("@")
    revision = named or (DEFAULT_REVISION if repository == DEFAULT_ENCODER else None)

    def fetch(*files: str) -> Path:
        for file in files:
            if isinstance(cached := try_to_load_from_cache(repository, file, revision=revision), str):
                return Path(cached)
        for file in files[:-1]:
            try:
                return Path(hf_hub_download(repository, file, revision=revision))
            except RemoteEntryNotFoundError:
                continue
        return Path(hf_hub_download(repository, files[-1], revision=revision))

    return fetch("tokenizer.json"), fetch(*_WEIGHTS[:2])


class EncoderLoader:
    """Holds the encoder once it is there. A failed load is tried again later, and never raises."""

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.encoder: Encoder | None = None
        self._settled = threading.Event()
        self._failed_at: float | None = None
        self._started = time.monotonic()
        self._in_runtime = threading.Lock()
        self._closed = False
        if name is None:
            self._settled.set()
        else:
            self._start(name)

    def _start(self, name: str) -> None:
        self._failed_at = None
        threading.Thread(target=self._load, args=(name,), name="rsta-encoder", daemon=True).start()

    def _load(self, name: str) -> None:
        try:
            files = find_encoder(name)
            with self._in_runtime:
                self.encoder = None if self._closed else Encoder(*files)
        except Exception as error:  # the hub client, the tokenizer and the runtime share no base class
            logger.warning(
                "The encoder %s is unavailable, so ranking uses words only: %s", name, shorten(str(error), 200)
            )
            self._failed_at = time.monotonic()
        finally:
            self._settled.set()

    def wait(self, patience: float | None) -> Encoder | None:
        """`patience` counts from the loader's making, so that a dead hub delays only the first requests."""
        if self.name and self._failed_at and time.monotonic() - self._failed_at > _RETRY_SECONDS:
            self._start(self.name)
        self._settled.wait(None if patience is None else max(0.0, self._started + patience - time.monotonic()))
        return self.encoder

    def settle(self) -> None:
        """Waits for native code, which must not be cut off at exit, but never for a download."""
        with self._in_runtime:
            self._closed = True

    def why_absent(self) -> str:
        if self.name is None:
            return "is switched off"
        return "could not be loaded" if self._failed_at else "is still downloading"
