"""Locks that make a thread wait only for the one thing that it needs, so that a large request holds up no other."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, Self, TypeVar, overload

_Value = TypeVar("_Value", covariant=True)


class KeyedLocks:
    """A lock for each key, kept only while somebody holds it or waits for it."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._in_use: dict[Hashable, tuple[threading.RLock, int]] = {}

    def acquire(self, key: Hashable) -> None:
        with self._guard:
            lock, users = self._in_use.get(key) or (threading.RLock(), 0)
            self._in_use[key] = lock, users + 1
        lock.acquire()

    def release(self, key: Hashable) -> None:
        with self._guard:
            lock, users = self._in_use.pop(key)
            if users > 1:
                self._in_use[key] = lock, users - 1
        lock.release()

    @contextmanager
    def holding(self, key: Hashable) -> Iterator[None]:
        self.acquire(key)
        try:
            yield
        finally:
            self.release(key)


class cached_property(Generic[_Value]):  # noqa: N801
    """Works out a property once for each instance.

    In Python 3.11, the one in `functools` has a single lock for all instances, so one slow instance stops the others.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self._name, self._locks = compute, compute.__name__, KeyedLocks()
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> _Value: ...

    def __get__(self, instance: object, owner: type | None = None) -> Self | _Value:
        if instance is None:
            return self
        known: dict[str, _Value] = instance.__dict__
        self._locks.acquire(id(instance))  # not `holding`, which would double the cost for each event of a request
        try:
            if self._name not in known:
                known[self._name] = self._compute(instance)
            return known[self._name]
        finally:
            self._locks.release(id(instance))
