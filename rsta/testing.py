"""Contract tests for a ranker, stage or source of your own. Call one from a test: it raises on the first fault."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from rsta.candidates.action_space import brought, offer_text
from rsta.candidates.context import Context
from rsta.candidates.own_stage import OwnStage
from rsta.candidates.trajectories import advance
from rsta.config.classes import instance_of
from rsta.config.loader import load_config
from rsta.core.errors import PluginError
from rsta.core.requests import RankRequest, parse
from rsta.core.state import Trajectory
from rsta.core.values import JsonObject, compact, shorten
from rsta.pipeline import LivePipeline
from rsta.rankers.own_ranker import OwnRanker
from rsta.sources.tools.own_source import tools_of
from rsta.sources.tools.tool_lists import read_tools
from rsta.wiring import build_pipeline

__all__ = ["check_ranker", "check_source", "check_stage"]

_SHOP = Path(str(files("rsta") / "examples" / "charger"))


def check_ranker(
    ranker: type, *, config: str | PathLike[str] | None = None, requests: Sequence[JsonObject] = ()
) -> None:
    """Has the class score awkward inventories of a sample shop, or of your `config`, and those of your `requests`."""
    own = OwnRanker(ranker.__name__, instance_of(ranker, ranker.__name__, "score"))
    _try_each(lambda pipeline, context: own.strictly(pipeline.rank(context), context), config, requests)


def check_stage(stage: type, *, config: str | PathLike[str] | None = None, requests: Sequence[JsonObject] = ()) -> None:
    """Like `check_ranker`, for a stage."""
    own = OwnStage(stage.__name__, instance_of(stage, stage.__name__, "apply"))
    _try_each(lambda pipeline, context: own.strictly(pipeline.proposer.propose(context), context), config, requests)


def check_source(source: type) -> None:
    """Has the class list its tools, and fails if any of them could not be served."""
    name = source.__name__
    _, set_aside = read_tools(tools_of(name, instance_of(source, name, "tools")))
    if set_aside:
        raise PluginError(f"{name} lists {set_aside[0].name}, which would be set aside: {set_aside[0].reason}.")


def _try_each(
    attempt: Callable[[LivePipeline, Context], object],
    config: str | PathLike[str] | None,
    requests: Sequence[JsonObject],
) -> None:
    file = load_config(_SHOP / "rsta.yaml" if config is None else Path(config))
    plain = file.config.model_copy(update={"ranker": None, "stages": [], "encoder": False})
    with closing(build_pipeline(replace(file, config=plain), [])) as pipeline:
        pipeline.sources.wait()
        for request in (*requests, *_awkward_requests()):
            context = _context(pipeline, parse(RankRequest, request))
            try:
                attempt(pipeline, context)
            except Exception as error:
                error.add_note(f"The request was {shorten(compact(request), 400)}")
                raise


def _context(pipeline: LivePipeline, request: RankRequest) -> Context:
    state = advance(Trajectory(""), request, time.time())[0].state
    own, offer = pipeline.sources.current(), offer_text(request, None)
    return Context(state, own if offer is None else brought(offer, own), proposed=request.proposed, k=request.k)


def _awkward_requests() -> Iterator[dict[str, Any]]:
    """Between them they have steps with no object, no parameters or no signals, held calls and ruled-out ones."""
    searched = json.loads((_SHOP / "request.json").read_text(encoding="utf-8"))
    order = {"object": "submit_order", "parameters": {"sku": "CHG-65C", "shipping": "express"}}
    yield {"task": searched["task"]}
    yield searched
    yield searched | {"proposed": [order, {"object": "no_such_tool", "parameters": {"amount": "many"}}]}
    yield searched | {"observed": [*searched["observed"], order | {"result": {"error": "Out of stock"}}]}
    yield {"task": "Buy a lamp", "items": [{"id": "L-1", "title": "Desk lamp", "price": 15}, {"id": 2, "title": "Rug"}]}
    yield {"task": "Bitte ein Ladegerät", "tools": [{"name": "ping"}], "k": 1}
    yield {"task": "Hello", "tools": []}
