"""Runs moments through the serving stages to get the rows that the models see."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import lightgbm
import numpy as np
from rich.console import Console
from rich.progress import track

from rsta.candidates.grounding.calls import ground
from rsta.candidates.grounding.facts import identity
from rsta.candidates.grounding.options import Pool
from rsta.candidates.grounding.slots import Role
from rsta.candidates.indexer import Indexer
from rsta.candidates.retrieval import Retrieval
from rsta.config.folders import cache_folder
from rsta.core.inventory import Features
from rsta.core.retrieved import Retrieved
from rsta.core.state import State
from rsta.core.text.encoder import DEFAULT_ENCODER, EncoderLoader
from rsta.core.tools import Tool
from rsta.core.values import Floats
from rsta.rankers.features import describe
from training.corpus import SERVICES
from training.moments import Moment

_T = TypeVar("_T")
_LATER_CALL_WEIGHT = 0.2
_CHUNK = 200
_job: Callable[[int], Any]


def retrieve_all(moments: Sequence[Moment]) -> list[Retrieved]:
    """The one stage that no model takes part in, so several models can share it."""
    loader = EncoderLoader(DEFAULT_ENCODER)
    encoder = loader.wait(None)
    if encoder is None:
        raise SystemExit(f"Training needs the encoder {DEFAULT_ENCODER}, which could not be loaded.")
    indexer = Indexer(loader, cache_folder())
    for catalog in {id(moment.catalog): moment.catalog for moment in moments}.values():
        indexer.finish(catalog)
    indexer.close()

    def one(at: int) -> tuple[list[str], Retrieved]:
        moment = moments[at]
        found = Retrieval(
            moment.catalog, State(moment.events), encoder if moment.with_encoder else None, 1, ()
        ).finish()
        names = [tool.name for tool in found.tools]
        found.tools.clear()  # tools hold compiled schemas, which cannot cross to another process
        return names, found

    retrieved = []
    for moment, (names, found) in zip(moments, _in_parallel(one, len(moments), "Retrieving"), strict=True):
        found.tools.extend(moment.catalog.tools[moment.catalog.rows[name]] for name in names)
        retrieved.append(found)
    return retrieved


def value_rows(moments: Sequence[Moment]) -> list[Floats]:
    """For each moment: the value features of each option, then whether it was right, then its weight."""

    def one(at: int) -> Floats:
        moment = moments[at]
        pool = Pool(State(moment.events))
        rows = []
        for name, accepted in moment.arguments.items() if moment.with_encoder or moment.source not in SERVICES else ():
            due = name in moment.tools and moment.next != "done"
            weight = moment.weight * (1.0 if due else _LATER_CALL_WEIGHT)
            tool = moment.catalog.get(name)
            forms = [tool, _undescribed(tool)][: 1 + due] if tool else []
            for slot, options, features in (entry for form in forms for entry in pool.rows(form)):
                values = accepted.get(slot.parameter.name, [])
                elements = [element for value in values if isinstance(value, list) for element in value]
                right = {identity(value).casefold() for value in (*values, *elements)}
                # The answer keys complete "Oslo" to "Oslo, Norway", which is more than anyone said.
                right |= {text.split(",")[0] for text in right if slot.role == Role.PLACE}
                for option, row in zip(options, features, strict=True):
                    rows.append((*row, option.offer.identity.casefold() in right, weight))
        return np.array(rows, dtype=np.float32)

    return _in_parallel(one, len(moments), "Listing values")


@cache
def _undescribed(tool: Tool) -> Tool:
    """Many real tools do not describe their parameters, and all in the training data do."""
    return replace(tool, parameters=tuple(replace(p, description="", examples=()) for p in tool.parameters))


def step_rows(moments: Sequence[Moment], retrieved: Sequence[Retrieved], value: lightgbm.Booster) -> list[Features]:
    def score_values(rows: Floats) -> Floats:
        return np.asarray(value.predict(rows, num_threads=1), dtype=np.float32)

    def one(at: int) -> Features:
        state = State(moments[at].events)
        return describe(state, retrieved[at], ground(retrieved[at].tools, state, score_values))

    return _in_parallel(one, len(moments), "Grounding")


def _run_job(at: int) -> Any:
    return _job(at)


def _in_parallel(job: Callable[[int], _T], count: int, title: str) -> list[_T]:
    """Forked workers inherit the job, closure and all."""
    global _job
    _job = job
    gc.freeze()  # or each worker spends most of its time scanning the inherited corpus
    with multiprocessing.get_context("fork").Pool(os.cpu_count()) as pool:
        results = pool.imap(_run_job, range(count), chunksize=_CHUNK)
        return list(track(results, title, total=count, console=Console(stderr=True)))
