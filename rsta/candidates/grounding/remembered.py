"""What the servers hold, as the principal's earlier successful runs showed: roots, tables, repositories."""

from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from rsta.candidates.grounding.facts import identity
from rsta.core.precedents import Precedents
from rsta.core.state import Step
from rsta.core.tools import server_of
from rsta.core.values import Json

_LONGEST_VALUE, _PER_PARAMETER, _LISTINGS = 200, 30, 4
_COMMON_TASKS, _COMMON_SHARE = 3, 0.5


class RememberedValue(NamedTuple):
    value: Json
    tasks: int
    share: float
    """Of the tasks that gave this parameter any value."""
    terms: frozenset[str]
    """Of the requests that it served."""


class Remembered:
    """The values and listings of earlier runs."""

    def __init__(self, precedents: Precedents) -> None:
        values: dict[tuple[str, str], dict[str, Json]] = defaultdict(dict)
        tasks: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        giving: Counter[tuple[str, str]] = Counter()
        words: dict[str, set[str]] = defaultdict(set)
        listings: dict[str, list[Step]] = defaultdict(list)
        for precedent in precedents.own:
            used = set()
            for turn, step in ((one, step) for one in precedent.turns for step in one.steps):
                if not step.parameters and step.result is not None:
                    listings[step.object].append(step)
                for name, value in step.parameters.items():
                    # A flag such as `force` was a decision about that one call, and may switch a safeguard off.
                    if type(value) in (str, int) and len(text := identity(value)) <= _LONGEST_VALUE:
                        values[_key(step.object, name)][text] = value
                        used.add((_key(step.object, name), text))
                        words[text] |= turn.terms
            giving.update({key for key, _ in used})
            for key, text in sorted(used):
                tasks[key][text] += 1
        self._values = {
            key: {
                text: RememberedValue(values[key][text], count, count / giving[key], frozenset(words[text]))
                for text, count in counts.most_common(_PER_PARAMETER)
                if not precedents.anonymous or _is_common(count, giving[key])
            }
            for key, counts in tasks.items()
        }
        shared = (
            steps[0]
            for steps in sorted(listings.values(), key=len, reverse=True)
            if not precedents.anonymous or _is_common(steps.count(steps[0]), len(steps))
        )
        self.listings = list(shared)[:_LISTINGS]
        """The latest results of calls that take no argument."""

    def values(self, tool: str, parameter: str) -> dict[str, RememberedValue]:
        """By identity, the commonest first."""
        return self._values.get(_key(tool, parameter), {})


@lru_cache(maxsize=32)
def remembered_from(precedents: Precedents) -> Remembered:
    return Remembered(precedents)


def _key(tool: str, parameter: str) -> tuple[str, str]:
    """The tools of one server mean the same by one name."""
    return server_of(tool), parameter


def _is_common(tasks: int, of: int) -> bool:
    return tasks >= _COMMON_TASKS and tasks > _COMMON_SHARE * of
