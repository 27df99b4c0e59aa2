"""Whether each tool's parameters are at hand, and whether it yields what a wanted tool lacks."""

import math
from collections.abc import Sequence

import numpy as np

from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.state import State
from rsta.rankers.features.columns import Columns, behind, rank

_ROLES = ("date", "place", "number", "choice", "text", "secret", "name")
_FREE_TEXT = ("text", "query")
_READINESS = (
    "required",
    "required_ids",
    "missing",
    "missing_ids",
    "missing_text",
    "filled_share",
    "least_sure",
    "mean_sure",
    "just_said",
    "just_said_unused",
    "just_seen_unused",
    "unused",
    "said_ago",
    "seen_ago",
    "untried",
    "from_list",
    "in_agent_words",
    "repeat",
    "optional_filled",
    "optional",
    "record_said",
    "record_fits",
    "ids_sure",
    "ids_said",
    "ids_unused",
    "lists_sure",
    *(f"takes_{role}" for role in _ROLES),
)


def readiness_features(groundings: Sequence[Grounding]) -> Columns:
    columns: Columns = dict(zip(_READINESS, np.array([_readiness(g) for g in groundings]).T, strict=True))
    ready = np.nan_to_num(columns["least_sure"], nan=0.3) * (1 - columns["repeat"])
    return columns | {
        "ready": ready,
        "best_just_said": (columns["just_said_unused"] * (columns["missing"] == 0)).max(),
        "ready_rank": rank(ready),
        "just_said_behind": behind(columns["just_said_unused"]),
        "best_untried": (columns["untried"] * columns["from_list"] * (columns["missing"] == 0)).max(),
    }


def _readiness(grounding: Grounding) -> tuple[float, ...]:
    required = [fill for fill in grounding.fills if fill.parameter.required]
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
        *(role in roles for role in _ROLES),
    )


def supply_features(state: State, retrieved: Retrieved, groundings: Sequence[Grounding], known: Columns) -> Columns:
    count = len(groundings)
    wanted_now = np.exp(known["open_behind"] / 0.1)
    wanted = np.maximum(wanted_now, np.exp(known["outstanding_behind"] / 0.1))
    sure = [{fill.parameter.name: fill.confidence for fill in grounding.fills} for grounding in groundings]
    last = state.steps[-1][1].object if state.steps else None
    lacks, feeds, yields = np.zeros((count, count)), np.zeros((count, count)), np.zeros(count)
    for edge in retrieved.supplies:
        pair = edge.producer, edge.consumer
        lacks[pair] = max(lacks[pair], edge.strength * (1 - sure[edge.consumer].get(edge.parameter, 0.0)))
        feeds[pair] = max(feeds[pair], edge.strength)
        if retrieved.tools[edge.producer].name == last:
            yields[edge.consumer] = max(yields[edge.consumer], edge.strength)
    mentions = np.zeros((count, count))
    for mentioning, mentioned in retrieved.mentions:
        mentions[mentioned, mentioning] = 1.0
    unblocks = (lacks * wanted).max(axis=1)
    others = retrieved.likeness * (1 - np.eye(count))
    reads = np.array(known["effect"]) == 0
    stuck = wanted * (1 - known["ready"]) * (np.array(known["calls_this_turn"]) == 0)
    taken = state.steps[-1][1].parameters if state.steps else {}
    return {
        "like_wanted": (others * wanted_now).max(axis=1),
        "like_wanted_write": (others * wanted * ~reads).max(axis=1),
        "like_stuck": (others * stuck).max(axis=1),
        "company_behind": behind((others**4 @ wanted) / ((others**4).sum(axis=1) + 1e-3)),
        "shares_last_arguments": [sum(name in taken for name in own) / len(own) if own else np.nan for own in sure],
        "write_ready": (wanted * known["ready"] * ~reads).max(),
        "read_ready": (wanted * known["ready"] * reads).max(),
        "unblocks_wanted": unblocks,
        "unblocks_open": (lacks * wanted_now).max(axis=1),
        "unblocks_second_hand": (lacks * unblocks).max(axis=1),
        "unblocks_ready": unblocks * known["ready"],
        "feeds_wanted": (feeds * wanted).max(axis=1),
        "blocked": (lacks * (known["ready"] > 0.25)[:, None]).max(axis=0),
        "fed_by_last": yields,
        "named_by_wanted": (mentions * wanted).max(axis=1),
        "wanted_and_ready": wanted * known["ready"],
        "best_wanted_and_ready": (wanted * known["ready"]).max(),
    }
