"""Self-reflection: whatever a reranker answers, the result is a permutation of what it was given."""

from collections import Counter
from collections.abc import Callable, Sequence

_TRIES = 2


def fault_in(order: Sequence[int], size: int) -> str | None:
    """Why an order is not a permutation of `size` positions; None if it is."""
    counts = Counter(order)
    faults = {
        "Left out": [at for at in range(size) if at not in counts],
        "Named twice": [at for at, count in counts.items() if count > 1],
        "Not in the list": [at for at in counts if at not in range(size)],
    }
    return " ".join(f"{name}: {found[:20]}." for name, found in faults.items() if found) or None


def repaired(order: Sequence[int], size: int) -> list[int]:
    """What was left out follows in the order that it had."""
    return list(dict.fromkeys([*(at for at in order if at in range(size)), *range(size)]))


def reflected(rerank: Callable[[Sequence[int], str | None], Sequence[int]], size: int) -> tuple[list[int], bool]:
    """`rerank` is told its last answer and the fault in it. Also says whether the result had to be repaired."""
    order: Sequence[int] = ()
    fault = None
    for _ in range(_TRIES):
        order = rerank(order, fault)
        if (fault := fault_in(order, size)) is None:
            break
    return repaired(order, size), fault is not None
