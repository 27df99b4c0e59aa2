"""Lets each function of the store run alone, in a transaction of its own, or as part of a larger one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeAlias, TypeVar

import sqlalchemy as sa

_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Database(Protocol):
    def reading(self) -> AbstractContextManager[sa.Connection]: ...

    def writing(self) -> AbstractContextManager[sa.Connection]: ...


Transaction: TypeAlias = sa.Connection
"""An open transaction or scan. Outside the store it is only passed on to the store's functions."""
_OnConnection: TypeAlias = Callable[Concatenate[sa.Connection, _P], _T]
_OnEither: TypeAlias = Callable[Concatenate[_Database | sa.Connection, _P], _T]


def reads(query: _OnConnection[_P, _T]) -> _OnEither[_P, _T]:
    """Lets callers give a query the `Database` in place of a connection. Its result must not be lazy."""
    return _within(query, lambda database: database.reading())


def writes(change: _OnConnection[_P, _T]) -> _OnEither[_P, _T]:
    """Lets callers give a change the `Database` in place of a connection. It is then on disk when it returns."""
    return _within(change, lambda database: database.writing())


def _within(
    work: _OnConnection[_P, _T], begin: Callable[[_Database], AbstractContextManager[sa.Connection]]
) -> _OnEither[_P, _T]:
    @wraps(work)
    def run(place: _Database | sa.Connection, /, *arguments: _P.args, **named: _P.kwargs) -> _T:
        if isinstance(place, sa.Connection):
            return work(place, *arguments, **named)
        with begin(place) as connection:
            return work(connection, *arguments, **named)

    return run
