"""What a principal wants: preferences, which move an order, and hard limits, which nothing outweighs."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple, TypeVar

_T = TypeVar("_T")


class Need(NamedTuple):
    """One kind of thing that a principal asks for, and how many."""

    words: str
    quantity: int = 1


@dataclass(frozen=True)
class Wishes:
    """A principal's needs, tastes and hard limits."""

    needs: tuple[Need, ...] = ()
    likes: tuple[str, ...] = ()
    dislikes: tuple[str, ...] = ()
    cheap: bool = False
    together: bool = False
    """The needs are wanted as one bundle."""
    habit: Literal["usual", "last"] | None = None
    """The latest words refer to the principal's past."""
    habit_is_all: bool = False
    """As in "my usuals and a lemon", where "my usual tea" is only about the first need."""

    budget: float | None = None
    """For one item, or for a whole bundle."""
    budget_each: float | None = None
    exclusions: tuple[str, ...] = ()
    diets: tuple[str, ...] = ()
    deadline: date | None = None

    @property
    def limits(self) -> dict[str, object]:
        """Those that are set."""
        named = {
            "budget": self.budget,
            "budget_each": self.budget_each,
            "deadline": self.deadline and str(self.deadline),
        }
        listed = {"exclusions": list(self.exclusions) or None, "diets": list(self.diets) or None}
        return {name: value for name, value in (named | listed).items() if value is not None}

    @property
    def most_for_one(self) -> float | None:
        return least(self.budget, self.budget_each)


def least(*limits: _T | None) -> _T | None:
    """The lowest of the limits that are set."""
    return min((limit for limit in limits if limit is not None), default=None)  # type: ignore[type-var]


def joined(*lists: tuple[str, ...] | list[str]) -> tuple[str, ...]:
    """The words of all the lists, each once."""
    return tuple(dict.fromkeys(words for own in lists for words in own))
