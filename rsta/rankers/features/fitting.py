"""Whether any tool fits at all, and whether a value that was not filled is absent or only hard to compose."""

from collections.abc import Sequence

import numpy as np

from rsta.core.retrieved import By, Coverage, Fill, Grounding, Retrieved
from rsta.core.text.clauses import bounded
from rsta.core.text.words import STOP_WORDS
from rsta.rankers.features.columns import Columns

COVERAGE_FEATURES = (*Coverage._fields, "lacking_choices", "lacking_structures", "lacking_nearest", "weakest_value")


def fitting_features(retrieved: Retrieved, groundings: Sequence[Grounding]) -> Columns:
    rows = np.array([(*g.coverage, *_lacking(g.fills)) for g in groundings], dtype=np.float32).clip(-5, 12)
    columns: Columns = dict(zip(COVERAGE_FEATURES, rows.T, strict=True))
    latest = retrieved.turns[-1]
    words = bounded(latest.text).lower().split()[:60]
    return columns | {
        "top_meaning_clause": latest.clauses[:, By.MEANING].max(),
        "top_meaning_name": latest.whole[By.NAME_MEANING].max(),
        "top_terms_known": columns["terms_known"].max(),
        "top_terms_in_purpose": columns["terms_in_purpose"].max(),
        # Few shared words mean less where the request is in another language, or is data.
        "said_in_english": sum(word in STOP_WORDS for word in words) / max(1, len(words)),
    }


def _lacking(fills: Sequence[Fill]) -> tuple[float, ...]:
    needed = [fill for fill in fills if fill.parameter.required and fill.parameter.default is None]
    lacking = [fill for fill in needed if not fill.filled]
    return (
        sum(fill.role in ("choice", "flag") for fill in lacking),
        sum(fill.role == "structure" or fill.parameter.type == "array" for fill in lacking),
        max((fill.confidence for fill in lacking), default=np.nan),
        min((fill.confidence for fill in needed), default=np.nan),
    )
