"""What a tool's definition says of it, worked out once, and the same for the retrieved tools side by side."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rsta.candidates.grounding.facts import NAMING_TERMS
from rsta.core.text.words import name_terms, term_set
from rsta.core.tools import Tool, own_name, server_of
from rsta.rankers.features.columns import Column, Columns
from rsta.rankers.features.learned_words import is_plural, short_name

EFFECTS = {"read": 0, "write": 1, "destructive": 2}
_SORTS = {
    "opens_session": "login authenticate signin connect authorize",
    "hands_over": "human handoff escalate support operator",
    "searches": "search find lookup query filter",
    "lists": "list all available",
    "computes": "calculate compute convert estimate evaluate",
    "creates": "create add new book place post send register purchase submit",
}
_SORT_TERMS = [frozenset(name_terms(words)) for words in _SORTS.values()]
_FEATURES = ("effect", *_SORTS, "name_length", "parameters", "description_length", "deprecated", "plural")


class Traits(NamedTuple):
    """Of one tool."""

    name: tuple[str, ...]
    """The terms of its name without its server's."""
    name_set: frozenset[str]
    verb: str
    """The first of them, which is mostly a verb."""
    spellings: frozenset[str]
    """The words that name it exactly. A one-word name such as "find" has none: it is often said by chance."""
    server: str
    subject: frozenset[str]
    needs: frozenset[str]
    """The things that its required parameters name."""
    shows: frozenset[str]
    """What it is about and does not need."""
    required: tuple[str, ...]
    features: bytes
    """`_FEATURES` as 32-bit floats, since bytes are joined into a table faster than arrays are."""


@lru_cache(maxsize=20_000)
def traits_of(tool: Tool) -> Traits:
    own, required = own_name(tool.name), tuple(p.name for p in tool.parameters if p.required)
    name, subject = name_terms(own), subject_of(tool.name)
    needs = frozenset(term for parameter in required for term in thing_of(parameter))
    features = (
        EFFECTS[tool.effect],
        *sorts_of(tool.name),
        len(set(name)),
        min(len(tool.parameters), 12),
        math.log2(1 + len(tool.description)) // 1,
        "deprecated" in tool.description[:400].lower(),
        is_plural(tool.name),
    )
    return Traits(
        name=name,
        name_set=frozenset(name),
        verb=name[0] if name else "",
        spellings=frozenset(one + end for one in (tool.name, own) if len(name_terms(one)) > 1 for end in ("", ".")),
        server=server_of(tool.name),
        subject=subject,
        needs=needs,
        shows=subject - needs,
        required=required,
        features=np.array(features, dtype=np.float32).tobytes(),
    )


def sorts_of(name: str) -> tuple[bool, ...]:
    """Whether a tool of this name is of each of a few common sorts, such as one that searches."""
    words = name_terms(own_name(name))
    return tuple(not known.isdisjoint(words) for known in _SORT_TERMS)


def subject_of(name: str) -> frozenset[str]:
    """What the tool is about: the terms of its name but the first, which is mostly a verb."""
    own = short_name(name)
    return frozenset(own[1:] or own)


@lru_cache(maxsize=20_000)
def thing_of(parameter: str) -> frozenset[str]:
    """What a parameter of this name stands for: a `user_id` is of a user."""
    return term_set(parameter) - NAMING_TERMS


class Toolset:
    """The retrieved tools, with what many features ask about them."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.names = [tool.name for tool in tools]
        self.places = {name: at for at, name in enumerate(self.names)}
        self.traits = [traits_of(tool) for tool in tools]
        table = np.frombuffer(b"".join([one.features for one in self.traits]), dtype=np.float32)
        self.features: Columns = dict(zip(_FEATURES, table.reshape(len(tools), -1).T, strict=True))
        self.reads: Column = self.features["effect"] == 0
        self.servers = sorted({one.server for one in self.traits})
        numbers = {server: at for at, server in enumerate(self.servers)}
        self.server_numbers: Column = np.array([numbers[one.server] for one in self.traits])
        self.together: Column = self.server_numbers[:, None] == self.server_numbers
        """For each two tools, whether they have the same server."""

    def by_server(self, values: Sequence[float]) -> Column:
        """For each tool, the value of its server. `values` are in the order of `servers`."""
        return np.array(values)[self.server_numbers]

    def by_name(self, values: Mapping[str, float], default: float) -> Column:
        """For each tool, its value if it has one."""
        if not values:
            return default
        return np.array([values.get(name, default) for name in self.names])

    def named_in(self, words: set[str]) -> Column:
        """For each tool, whether one of the words is exactly its name."""
        return np.array([not words.isdisjoint(one.spellings) for one in self.traits])
