"""The LightGBM models behind a slate, kept together in one JSON file."""

import gzip
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import lightgbm
import numpy as np

from rsta.core.errors import ConfigError
from rsta.core.inventory import Chances, Features
from rsta.core.protocols import ValueScorer
from rsta.core.values import Floats, compact, digest

FORMAT = 1
PARTS = ("value", "step", "ask", "stop")
STOPS = ("go_on", "nothing_fits", "done")
_LEADERS = 3
_OPENING_FEATURES = ("turns", "steps", "overall_behind")


def softmax(raw: Floats) -> Floats:
    weights = np.exp(raw - raw.max())
    return np.asarray(weights / weights.sum(), dtype=np.float32)


class Model:
    """`value` picks arguments, `step` picks the tool, `ask` says if a question comes first, `stop` if no call does."""

    def __init__(self, text: str) -> None:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise ConfigError(f"The model has format {stored['format']}, from a newer rsta. Upgrade rsta.")
        self.text = text
        self.hash = digest(text)
        self.temperature = float(stored["temperature"])
        # Absent from older models, whose decisions must replay as they were made.
        self._similarity = float(stored.get("similarity", 0.0))
        self._value, self._step, self._ask, self._stop = (lightgbm.Booster(model_str=stored[part]) for part in PARTS)
        self.step_features = tuple(self._step.feature_name())

    @classmethod
    def of(cls, boosters: Mapping[str, lightgbm.Booster], temperature: float, similarity: float) -> "Model":
        texts = {part: boosters[part].model_to_string() for part in PARTS}
        return cls(compact({"format": FORMAT, "temperature": temperature, "similarity": similarity, **texts}))

    @classmethod
    def load(cls, path: Path | None = None) -> "Model":
        """The bundled model, unless a file is named."""
        source = path or files("rsta.rankers") / "bundled.json.gz"
        try:
            return _unpacked(source.read_bytes())
        except (OSError, EOFError, ValueError, KeyError, TypeError, lightgbm.basic.LightGBMError) as error:
            raise ConfigError(f"{source} is not an rsta model ({error}). Name one that training wrote.") from None

    def save(self, path: Path) -> None:
        path.write_bytes(gzip.compress(self.text.encode(), mtime=0))

    def value_scorer(self, names: Sequence[str]) -> ValueScorer:
        """For rows with these features, of which an older model may know only some."""
        own = self._value.feature_name()
        require_features(own, names)
        columns = slice(None) if own == list(names) else [names.index(name) for name in own]
        return lambda rows: _predict(self._value, np.ascontiguousarray(rows[:, columns]))

    def chances(self, features: Features) -> Chances:
        if not features.objects:
            return Chances([], [], 1.0, 0.0)
        values = self._own_columns(features)
        raw = _predict(self._step, values)
        share = self._shares(raw / self.temperature, features)
        _, nothing_fits, done = _predict(self._stop, values[[int(raw.argmax())]])[0].astype(float)
        right = share.astype(float) * max(0.0, 1 - nothing_fits - done)
        must_ask = _predict(self._ask, values)
        return Chances(right.tolist(), must_ask.tolist(), float(nothing_fits), float(done))

    def _shares(self, raw: Floats, features: Features) -> Floats:
        """Before the first call, the places behind the leaders go to what the rest of the task sounds like."""
        shares = softmax(raw)
        if self._similarity:
            turns, steps, similar = (features.values[:, features.names.index(name)] for name in _OPENING_FEATURES)
            if turns[0] == 1 and steps[0] == 0:
                rest = np.argsort(-raw, kind="stable")[_LEADERS:]
                mixed = raw[rest] + self._similarity * similar[rest]
                shares[rest[np.argsort(-mixed, kind="stable")]] = shares[rest]
        return shares

    def contributions(self, features: Features) -> Floats:
        """What each of `step_features` adds to each tool's raw score; the last column is the base."""
        return np.asarray(self._step.predict(self._own_columns(features), pred_contrib=True), dtype=np.float32)

    def _own_columns(self, features: Features) -> Floats:
        if features.names == self.step_features:
            return features.values
        require_features(self.step_features, features.names)
        return features.values[:, [features.names.index(name) for name in self.step_features]]


@lru_cache(maxsize=1)
def _unpacked(stored: bytes) -> Model:
    """The services of one process share a model, which nothing changes."""
    return Model(gzip.decompress(stored).decode())


def require_features(needed: Sequence[str], available: Sequence[str]) -> None:
    if unknown := [name for name in needed if name not in available]:
        raise ConfigError(
            f"The model needs features that this rsta does not compute ({', '.join(unknown[:5])}). "
            "Use the rsta that trained it, or train it again."
        )


def _predict(booster: lightgbm.Booster, rows: Floats) -> Floats:
    # On so few rows, waking more threads costs more than it saves.
    return np.asarray(booster.predict(rows, num_threads=1), dtype=np.float32)
