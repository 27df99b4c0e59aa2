"""Whether each tool yields what a wanted tool lacks."""

from collections.abc import Sequence

import numpy as np

from rsta.core.retrieved import Retrieved
from rsta.core.state import State
from rsta.rankers.features.columns import Columns, behind
from rsta.rankers.features.fills import Filling


def supply_features(state: State, retrieved: Retrieved, fillings: Sequence[Filling], known: Columns) -> Columns:
    count = len(fillings)
    wanted_now = np.exp(known["open_behind"] / 0.1)
    wanted = np.maximum(wanted_now, np.exp(known["outstanding_behind"] / 0.1))
    sure = [one.confidence for one in fillings]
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
    closest = np.square(others * others)
    reads, wanted_and_ready = known["effect"] == 0, wanted * known["ready"]
    stuck = wanted * (1 - known["ready"]) * (known["calls_this_turn"] == 0)
    taken = state.steps[-1][1].parameters.keys() if state.steps else set()
    return {
        "like_wanted": (others * wanted_now).max(axis=1),
        "like_wanted_write": (others * (wanted * ~reads)).max(axis=1),
        "like_stuck": (others * stuck).max(axis=1),
        "company_behind": behind((closest @ wanted) / (closest.sum(axis=1) + 1e-3)),
        "shares_last_arguments": [len(own.keys() & taken) / len(own) if own else np.nan for own in sure],
        "write_ready": (wanted_and_ready * ~reads).max(),
        "read_ready": (wanted_and_ready * reads).max(),
        "unblocks_wanted": unblocks,
        "unblocks_open": (lacks * wanted_now).max(axis=1),
        "unblocks_second_hand": (lacks * unblocks).max(axis=1),
        "unblocks_ready": unblocks * known["ready"],
        "feeds_wanted": (feeds * wanted).max(axis=1),
        "blocked": (lacks * (known["ready"] > 0.25)[:, None]).max(axis=0),
        "fed_by_last": yields,
        "named_by_wanted": (mentions * wanted).max(axis=1),
        "wanted_and_ready": wanted_and_ready,
        "best_wanted_and_ready": wanted_and_ready.max(),
    }
