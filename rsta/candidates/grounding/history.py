"""Compares a value with the arguments of the calls made so far, which are the best evidence of what a server takes."""

import math
from collections import defaultdict
from collections.abc import Sequence

from rsta.candidates.grounding.facts import arguments_of
from rsta.candidates.grounding.spans import shapes
from rsta.core.state import Step

HISTORY_FEATURES = (
    "failed_with_it",
    "same_kind_of_path",
    "given_before",
    "given_last",
    "other_values_given",
    "shape_of_given",
    "prefix_of_given",
)
_NEVER_GIVEN = (math.nan,) * 5


class ArgumentHistory:
    """`steps` are the latest first."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._last_use: dict[str, tuple[int, str]] = {}
        self._given: dict[str, list[str]] = defaultdict(list)
        self._failed: set[str] = set()
        for ago, step in enumerate(steps):
            for name, value in sorted(arguments_of(step)):
                self._last_use.setdefault(value, (ago, name))
                if not step.failed:
                    self._given[name].append(value)
                elif value not in self._given[name]:
                    self._failed.add(value)
        paths = [value for values in self._given.values() for value in values if "/" in value and " " not in value]
        self._absolute = paths[0].startswith("/") if paths else None

    def last_use(self, value: str) -> tuple[int, str] | None:
        """How many calls ago the value was last an argument, and of which parameter."""
        return self._last_use.get(value)

    def gave(self, parameter: str, value: str) -> bool:
        return value in self._given.get(parameter, ())

    def features(self, parameter: str, value: str) -> tuple[float, ...]:
        """In the order of `HISTORY_FEATURES`."""
        same_kind = math.nan if self._absolute is None else value.startswith("/") == self._absolute
        if not (given := self._given.get(parameter)):
            return value in self._failed, same_kind, *_NEVER_GIVEN
        return (
            value in self._failed,
            same_kind,
            min(given.count(value), 4),
            given[0] == value,
            min(len({*given} - {value}), 4),
            shapes(given[0])[0] == shapes(value)[0],
            _shared_start(given[0][:200], value),
        )


def _shared_start(given: str, value: str) -> float:
    """The share of `given` with which `value` begins too."""
    differing = (at for at, (one, other) in enumerate(zip(given, value, strict=False)) if one != other)
    return next(differing, min(len(given), len(value))) / max(1, len(given))
