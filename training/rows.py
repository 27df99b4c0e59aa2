"""Runs moments through the serving stages to get the rows that the models see."""

import gc
import multiprocessing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from rsta.candidates.grounding.calls import ground
from rsta.candidates.indexer import Indexer
from rsta.candidates.retrieval import Retrieval
from rsta.config.folders import cache_folder
from rsta.core.inventory import Features
from rsta.core.protocols import ValueScorer
from rsta.core.state import State
from rsta.core.text.encoder import DEFAULT_ENCODER, Encoder, EncoderLoader
from rsta.core.values import Floats
from rsta.rankers.features import describe
from rsta.rankers.features.learned_words import Cues, cues_of
from training.moments import Moment

_T = TypeVar("_T")
_CHUNK = 200
_job: Callable[[int], Any]


@dataclass(frozen=True)
class Example:
    """A moment as the models see it."""

    moment: Moment
    features: Features
    """With those of its intent and its precedents, which `without` takes away."""
    cues: Cues

    @cached_property
    def credit(self) -> Floats:
        return np.array([self.moment.tools.get(name, 0.0) for name in self.features.objects], dtype=np.float32)

    def without(self, *prefixes: str) -> "Example":
        return replace(self, features=self.features.without(*prefixes))


def encoder_for(moments: Sequence[Moment]) -> Encoder:
    """The default encoder, once it has encoded the tools of all these moments."""
    loader = EncoderLoader(DEFAULT_ENCODER)
    encoder = loader.wait(None)
    if encoder is None:
        raise SystemExit(f"Training needs the encoder {DEFAULT_ENCODER}, which could not be loaded.")
    indexer = Indexer(loader, cache_folder())
    for catalog in {id(moment.catalog): moment.catalog for moment in moments}.values():
        indexer.finish(catalog)
    indexer.close()
    return encoder


def examples_of(moments: Sequence[Moment], arguments: Sequence[ValueScorer], encoder: Encoder | None) -> list[Example]:
    """Each moment is grounded by its own entry of `arguments`."""

    def one(at: int) -> tuple[Features, Cues]:
        moment = moments[at]
        state = State(moment.events)
        retrieval = Retrieval(moment.catalog, state, encoder if moment.with_encoder else None, 1, ())
        groundings = ground(retrieval.tools, state, arguments[at])
        # The intent has no part in retrieval here, so that the same rows can be learned from without it.
        retrieved = replace(retrieval.finish(), intent=retrieval.match(moment.intent))
        features = describe(state, retrieved, groundings, moment.precedents, None)
        return replace(features, values=features.values.astype(np.float16)), cues_of(state, retrieval.tools)

    described = in_parallel(one, len(moments), "Describing")
    return [Example(moment, *pair) for moment, pair in zip(moments, described, strict=True)]


def _run_job(at: int) -> Any:
    return _job(at)


def in_parallel(job: Callable[[int], _T], count: int, title: str) -> list[_T]:
    """Forked workers inherit the job, closure and all."""
    global _job
    _job = job
    gc.freeze()  # or each worker spends most of its time scanning the inherited corpus
    with multiprocessing.get_context("fork").Pool() as pool:
        results = pool.imap(_run_job, range(count), chunksize=max(1, min(_CHUNK, count // 8)))
        return list(track(results, title, total=count, console=Console(stderr=True)))
