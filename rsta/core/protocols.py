"""The seams of the pipeline."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from rsta.core.values import Floats, JsonObject

ValueScorer: TypeAlias = Callable[[Floats], Floats]
"""For each row of features, the chance that the value is right for the parameter."""


class SignalProvider(Protocol):
    def lookup(self, key: str) -> JsonObject | None:
        """The fields known for this key, or None if there are none. Raise if the source is down."""
