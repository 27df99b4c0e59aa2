"""Arithmetic on columns of features, one value for each tool."""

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
    return np.minimum((column[None, :] > column[:, None]).sum(axis=1), 10)


def shares(column: Column, temperature: float) -> Column:
    weights = np.exp(behind(column) / temperature)
    return weights / weights.sum(axis=-1, keepdims=True)


def best_in_group(column: Column, groups: Column) -> Column:
    return np.where(groups[:, None] == groups[None, :], column, -np.inf).max(axis=1)


def behind_in_group(column: Column, groups: Column) -> Column:
    return column - best_in_group(column, groups)
