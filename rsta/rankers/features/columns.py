"""Arithmetic on columns of features, one value for each tool."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Column: TypeAlias = Any
"""An array with one number for each tool, or one number for all."""
Columns: TypeAlias = dict[str, Column]


def behind(column: Column) -> Column:
    return column - column.max(axis=-1, keepdims=True)


def behind_peers(column: Column, reads: Column) -> Column:
    """Reads are compared with reads and writes with writes: often the moment settles which of the two is due."""
    best_read, best_write = column.max(where=reads, initial=-1.0), column.max(where=~reads, initial=-1.0)
    return column - np.where(reads, best_read, best_write)


def rank(column: Column) -> Column:
    """How many tools are ahead, up to 10."""
    return np.sort(-column)[:10].searchsorted(-column)


def shares(column: Column, temperature: float) -> Column:
    weights = np.exp(behind(column) / temperature)
    return weights / weights.sum(axis=-1, keepdims=True)


def best_in_group(column: Column, groups: Column) -> Column:
    """`groups` has a small whole number for each tool."""
    groups = np.asarray(groups, dtype=np.intp)  # training reads them back from a table of floats
    best = np.full(groups.max() + 1, -np.inf, dtype=np.result_type(column, -np.inf))
    np.maximum.at(best, groups, column)
    return best[groups]


def behind_in_group(column: Column, groups: Column) -> Column:
    return column - best_in_group(column, groups)


def overlap(left: Sequence[frozenset[str]], right: Sequence[frozenset[str]]) -> Column:
    """For each set on the left and each on the right, whether they share a term."""
    holders: dict[str, int] = {}
    for at, terms in enumerate(right):
        for term in terms:
            holders[term] = holders.get(term, 0) | 1 << at
    width, rows = len(right) // 8 + 1, []
    for terms in left:
        bits = 0
        for term in terms:
            bits |= holders.get(term, 0)
        rows.append(bits.to_bytes(width, "little"))
    packed = np.frombuffer(b"".join(rows), dtype=np.uint8).reshape(len(left), width)
    return np.unpackbits(packed, axis=1, count=len(right), bitorder="little").view(bool)
