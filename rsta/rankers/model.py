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
from rsta.core.retrieved import Usage
from rsta.core.text.classifier import TermClassifier
from rsta.core.values import Floats, compact, digest
from rsta.rankers.features import LEFT_OUT, OPTIONAL
from rsta.rankers.features.learned_words import WordModels

FORMAT = 2
STOPS = ("go_on", "nothing_fits", "done")
_LEADERS, _PLAIN = 3, 0.8
_OPENING_FEATURES = ("turns", "steps", "overall_behind")


def softmax(raw: Floats) -> Floats:
    weights = np.exp(raw - raw.max())
    return np.asarray(weights / weights.sum(), dtype=np.float32)


class Trees:
    """One LightGBM model, which finds its features by name."""

    def __init__(self, text: str) -> None:
        self.booster = lightgbm.Booster(model_str=text)
        self.names = tuple(self.booster.feature_name())

    def predict(self, features: Features, rows: Sequence[int] | slice = slice(None)) -> Floats:
        # On so few rows, waking more threads costs more than it saves.
        table = columns_of(features, self.names)[rows]
        return np.asarray(self.booster.predict(table, num_threads=1), dtype=np.float32)


class ArgumentModel:
    """Scores values for parameters. `names` are the features of its rows, of which an older model knows only some."""

    def __init__(self, trees: Trees, usage: TermClassifier | None, names: Sequence[str]) -> None:
        require_features(trees.names, names)
        self._trees, self._usage, self._names = trees, usage, tuple(names)
        self.usage = lru_cache(maxsize=50_000)(self._usage_of)

    def __call__(self, rows: Floats) -> Floats:
        return self._trees.predict(Features(self._names, (), rows))

    def _usage_of(self, terms: tuple[str, ...]) -> Usage:
        return Usage.of(self._usage.chances(terms)) if self._usage else Usage()


class Model:
    """What to expect of a step. `docs/model.md` describes each part; format 1 has only value, step, ask and stop."""

    def __init__(self, text: str) -> None:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise ConfigError(f"The model has format {stored['format']}, from a newer rsta. Upgrade rsta.")
        self.text = text
        self.hash = digest(text)
        self.temperature = float(stored["temperature"])
        self._value, self._step, self._ask, self._stop = (
            Trees(stored[one]) for one in ("value", "step", "ask", "stop")
        )
        self.step_features = self._step.names
        # The rest is absent from older models, whose decisions must replay as they were made.
        self._similarity = float(stored.get("similarity", 0.0))
        self._stop_bar = float(stored.get("stop_bar", 0.0))
        self._steer, self._wanted = (Trees(stored[one]) if one in stored else None for one in ("steer", "wanted"))
        self._usage = TermClassifier(stored["usage"]) if "usage" in stored else None
        self.words = WordModels.from_json(stored["words"]) if "words" in stored else None

    @classmethod
    def of(
        cls,
        boosters: Mapping[str, lightgbm.Booster],
        usage: TermClassifier,
        words: WordModels,
        settings: Mapping[str, float],
    ) -> "Model":
        texts = {part: booster.model_to_string() for part, booster in boosters.items()}
        return cls(compact({"format": FORMAT, **settings, **texts, "usage": usage.weights, "words": words.as_json()}))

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
        """For rows with these features."""
        return ArgumentModel(self._value, self._usage, names)

    def chances(self, features: Features, *, judges_writes: bool = True) -> Chances:
        """Without `judges_writes`, it saves the time of saying which writes the task calls for."""
        if not features.objects:
            return Chances([], [], 1.0, 0.0)
        require_features(self.step_features, features.names)
        raw = self._step.predict(features) / self.temperature
        # The tools that a shortlist left out keep their share, or those on it would seem likelier than they are.
        kept = 1 - features.column(LEFT_OUT)[0] if LEFT_OUT in features.names else 1
        features = _without_unrelated_precedents(features, kept * softmax(raw))
        if self._steer and is_steered(features):
            raw = raw + self._steer.predict(with_shares(features, kept * softmax(raw)))
        share = kept * self._shares(raw, features)
        table = with_shares(features, kept * softmax(raw)) if self.words else features
        _, nothing_fits, done = self._stop.predict(table, [int(raw.argmax())])[0].astype(float)
        right = share.astype(float) * max(0.0, 1 - nothing_fits - done)
        wanted = self._wanted.predict(table).tolist() if self._wanted and judges_writes else []
        must_ask = self._ask.predict(table).tolist()
        return Chances(right.tolist(), must_ask, float(nothing_fits), float(done), wanted, self._stop_bar)

    def _shares(self, raw: Floats, features: Features) -> Floats:
        """Before the first call, the places behind the leaders go to what the rest of the task sounds like."""
        shares = softmax(raw)
        if self._similarity:
            turns, steps, similar = (features.column(name) for name in _OPENING_FEATURES)
            if turns[0] == 1 and steps[0] == 0:
                rest = np.argsort(-raw, kind="stable")[_LEADERS:]
                mixed = raw[rest] + self._similarity * similar[rest]
                shares[rest[np.argsort(-mixed, kind="stable")]] = shares[rest]
        return shares

    def contributions(self, features: Features) -> Floats:
        """What each of `step_features` adds to each tool's raw score; the last column is the base."""
        table = columns_of(features, self.step_features)
        return np.asarray(self._step.booster.predict(table, pred_contrib=True), dtype=np.float32)


def is_steered(features: Features) -> bool:
    """Whether the decision has an intent or precedents."""
    return any(name.startswith(OPTIONAL) for name in features.names)


def _without_unrelated_precedents(features: Features, share: Floats) -> Features:
    """A request that plainly wants a tool which no precedent used is of a new kind, so they say nothing of it."""
    used = "precedent_use_share"
    if used not in features.names or share.max() < _PLAIN or features.column(used)[share.argmax()]:
        return features
    return features.without("precedent_")


def with_shares(features: Features, share: Floats) -> Features:
    """Adds what the model of the next tool concluded, for the models that come after it."""
    writes, called = features.column("effect") > 0, features.column("calls_this_turn") > 0
    columns = {
        "tool_share": share,
        "tool_log_share": np.log(share + 1e-6),
        "lead_share": share.max(),
        "share_of_writes": share[writes].sum(),
        "share_of_new_writes": share[writes & ~called].sum(),
        "share_of_called": share[called].sum(),
        "share_among_peers": share / np.where(writes, share[writes].sum(), share[~writes].sum()).clip(1e-9),
    }
    added = np.empty((len(share), len(columns)), dtype=np.float32)
    for at, column in enumerate(columns.values()):
        added[:, at] = column
    return Features((*features.names, *columns), features.objects, np.hstack([features.values, added]))


def columns_of(features: Features, names: Sequence[str]) -> Floats:
    """A feature that the decision lacks is absent, as LightGBM understands NaN."""
    if features.names == tuple(names):
        return features.values
    padded = np.column_stack([features.values, np.full(len(features.values), np.nan, dtype=np.float32)])
    return np.ascontiguousarray(padded[:, _places(features.names, tuple(names))])


@lru_cache(maxsize=256)
def _places(available: tuple[str, ...], names: tuple[str, ...]) -> np.typing.NDArray[np.intp]:
    places = {name: at for at, name in enumerate(available)}
    return np.array([places.get(name, -1) for name in names], dtype=np.intp)


@lru_cache(maxsize=1)
def _unpacked(stored: bytes) -> Model:
    """The services of one process share a model, which nothing changes."""
    return Model(gzip.decompress(stored).decode())


def require_features(needed: Sequence[str], available: Sequence[str]) -> None:
    if unknown := sorted(set(needed).difference(available)):
        raise ConfigError(
            f"The model needs features that this rsta does not compute ({', '.join(unknown[:5])}). "
            "Use the rsta that trained it, or train it again."
        )
