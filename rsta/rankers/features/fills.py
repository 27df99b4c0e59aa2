"""How well each tool's parameters are filled, and who must supply the rest."""

import math
from collections.abc import Sequence
from functools import lru_cache
from struct import Struct
from typing import NamedTuple

import numpy as np

from rsta.core.retrieved import Coverage, Fill, Grounding
from rsta.rankers.features.columns import Columns, behind, rank
from rsta.rankers.features.traits import thing_of

_ROLES = ("date", "place", "number", "choice", "text", "secret", "name")
_FREE_TEXT = ("text", "query")
_READINESS = (
    *("required", "required_ids", "missing", "missing_ids", "missing_text", "filled_share", "least_sure", "mean_sure"),
    *("just_said", "just_said_unused", "just_seen_unused", "unused", "said_ago", "seen_ago", "untried", "from_list"),
    *("in_agent_words", "repeat", "optional_filled", "optional", "record_said", "record_fits"),
    *("ids_sure", "ids_said", "ids_unused", "lists_sure"),
    *(f"takes_{role}" for role in _ROLES),
)
_SUPPLIERS = ("to_write", "to_look_up", "to_be_told", "callable", "carried", "fresh_from_result", "optional_sure")
COVERAGE_FEATURES = (*Coverage._fields, "lacking_choices", "lacking_structures", "lacking_nearest", "weakest_value")
_FEATURES = (*_READINESS, *_SUPPLIERS, "next_page", *COVERAGE_FEATURES)
_ROW = Struct(f"={len(_FEATURES)}d")


class Filling(NamedTuple):
    """One tool's grounding, as features read it."""

    features: bytes
    """`_FEATURES`, packed."""
    confidence: dict[str, float]
    """By parameter."""
    lacks: frozenset[str]
    """The things that its required parameters name, where no value is likely."""


def fillings_of(groundings: Sequence[Grounding]) -> list[Filling]:
    return [(_blank_filling if one.is_blank else _filling)(one) for one in groundings]


def _filling(grounding: Grounding) -> Filling:
    fills = grounding.fills
    required = [fill for fill in fills if fill.parameter.required]
    needed = [fill for fill in required if fill.parameter.default is None]
    features = *_readiness(grounding, required), *_suppliers(fills, needed), grounding.continues
    return Filling(
        _ROW.pack(*features, *grounding.coverage, *_lacking(needed)),
        {fill.parameter.name: fill.confidence for fill in fills},
        frozenset(term for fill in required if fill.confidence < 0.5 for term in thing_of(fill.parameter.name)),
    )


_blank_filling = lru_cache(maxsize=20_000)(_filling)


def fill_features(fillings: Sequence[Filling]) -> Columns:
    table = np.frombuffer(b"".join([one.features for one in fillings])).reshape(len(fillings), -1).T.copy()
    coverage = table[-len(COVERAGE_FEATURES) :]
    coverage[:] = coverage.astype(np.float32).clip(-5, 12)
    columns: Columns = dict(zip(_FEATURES, table, strict=True))
    least_sure, complete = columns["least_sure"], columns["missing"] == 0
    ready = np.where(np.isnan(least_sure), 0.3, least_sure) * (1 - columns["repeat"])
    return columns | {
        "ready": ready,
        "best_just_said": (columns["just_said_unused"] * complete).max(),
        "ready_rank": rank(ready),
        "just_said_behind": behind(columns["just_said_unused"]),
        "best_untried": (columns["untried"] * columns["from_list"] * complete).max(),
        "callable_behind": behind(columns["callable"]),
        "more_pages": columns["next_page"].any(),
        "top_terms_known": columns["terms_known"].max(),
        "top_terms_in_purpose": columns["terms_in_purpose"].max(),
    }


def _readiness(grounding: Grounding, required: list[Fill]) -> tuple[float, ...]:
    filled = [fill for fill in grounding.fills if fill.filled]
    lacking = [fill for fill in required if not fill.filled]
    sure = [fill.confidence for fill in required if fill.role not in _FREE_TEXT]
    ids = [fill for fill in required if fill.role == "identifier"]
    roles = {fill.role for fill in required}
    return (
        min(len(required), 5),
        min(len(ids), 3),
        min(len(lacking), 5),
        sum(not fill.filled for fill in ids),
        sum(fill.role in _FREE_TEXT for fill in lacking),
        1 - len(lacking) / len(required) if required else math.nan,
        min(sure, default=math.nan),
        sum(sure) / len(sure) if sure else math.nan,
        sum(fill.confidence for fill in filled if fill.said_ago == 0),
        sum(fill.confidence for fill in filled if fill.said_ago == 0 and fill.unused),
        sum(fill.confidence for fill in filled if fill.seen_ago == 0 and fill.unused),
        sum(fill.unused for fill in filled) / len(filled) if filled else math.nan,
        min((fill.said_ago for fill in filled if fill.said_ago is not None), default=math.nan),
        min((fill.seen_ago for fill in filled if fill.seen_ago is not None), default=math.nan),
        min(max((fill.untried for fill in filled), default=0), 5),
        any(fill.in_list for fill in filled),
        sum(fill.in_agent_words for fill in filled) / len(filled) if filled else math.nan,
        grounding.repeats,
        sum(not fill.parameter.required for fill in filled),
        min(len(grounding.fills) - len(required), 3),
        max((fill.record_said for fill in ids), default=math.nan),
        max((fill.record_fits for fill in ids), default=math.nan),
        min((fill.confidence for fill in ids), default=math.nan),
        sum(fill.said_ago is not None for fill in ids) / len(ids) if ids else math.nan,
        sum(fill.unused for fill in ids) if ids else math.nan,
        min((fill.confidence for fill in required if fill.parameter.type == "array"), default=math.nan),
        *[role in roles for role in _ROLES],
    )


def _suppliers(fills: list[Fill], needed: list[Fill]) -> tuple[float, ...]:
    """Who must supply what a tool lacks: the agent by writing it, a lookup, or the principal."""
    doubts = [(1 - fill.confidence, fill.usage) for fill in needed]
    return (
        sum(usage.written for _, usage in doubts),
        sum(doubt * usage.looked_up for doubt, usage in doubts),
        sum(doubt * max(usage.copied - usage.looked_up, 0.0) for doubt, usage in doubts),
        math.prod(1 - doubt * usage.copied * (1 - usage.written) for doubt, usage in doubts),
        sum(fill.confidence for fill in fills if fill.carried),
        max((fill.confidence for fill in fills if fill.seen_ago == 0 and fill.unused), default=0.0),
        sum(fill.confidence for fill in fills if not fill.parameter.required),
    )


def _lacking(needed: list[Fill]) -> tuple[float, ...]:
    """Whether a value that was not filled is absent, or only hard to compose."""
    lacking = [fill for fill in needed if not fill.filled]
    return (
        sum(fill.role in ("choice", "flag") for fill in lacking),
        sum(fill.role == "structure" or fill.parameter.type == "array" for fill in lacking),
        max((fill.confidence for fill in lacking), default=math.nan),
        min((fill.confidence for fill in needed), default=math.nan),
    )
