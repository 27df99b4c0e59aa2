"""A learned test of one field of a signal or a result, which can be applied, put into words, and written as CEL."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal, TypeAlias

from rsta.core.state import Step
from rsta.core.text.result_values import values_by_name
from rsta.core.values import Json, same_value

FieldPath: TypeAlias = tuple[str, ...]
Fields: TypeAlias = dict[FieldPath, bool | float | str]
Operator: TypeAlias = Literal["above", "at most", "in", "not in", "contains", "lacks", "present", "absent"]

SIZE = "size()"
"""Ends the path of a list's length."""
VALUES = "values()"
"""Begins the path of what `values_by_name` says of a result. A name and a key of its summary follow."""
ERROR: FieldPath = ("error()",)
"""The one field of a call that failed."""
_DEEPEST, _MOST_FIELDS, _MOST_NAMES = 3, 60, 100
_SUMMARY_WORDS = {"max": "the highest {}", "min": "the lowest {}", "count": "the count of {}", "text": "the text of {}"}
_WHOLE_WORDS = {"max": "the highest number in {}", "min": "the lowest number in {}", "text": "the text of {}"}
_WHOLE_WORDS["count"] = "the count of values in {}"
_PAIRS: list[tuple[Operator, Operator]] = [
    ("above", "at most"),
    ("in", "not in"),
    ("contains", "lacks"),
    ("present", "absent"),
]
_OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_IDENTIFIER = re.compile(
    r"(?!(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return"
    r"|var|void|while)$)[A-Za-z_][A-Za-z0-9_]*"
)


def fields_of(value: Json) -> Fields:
    """The first plain values of a JSON value, by path. A list counts by its length, and null as absent."""
    return dict(islice(_plain_values(value, ()), _MOST_FIELDS))


@lru_cache(maxsize=256)
def result_fields(step: Step) -> Fields:
    """All that a condition may test of a call's result."""
    return {ERROR: True} if step.failed else fields_of(step.content) | summary_fields(step.content)


def summary_fields(result: Json) -> Fields:
    """What lies in a result's lists, tables and prose."""
    summaries = islice(values_by_name(result).items(), _MOST_NAMES)
    return {(VALUES, name, key): value for name, summary in summaries for key, value in summary.items()}


def _plain_values(value: Json, path: FieldPath) -> Iterator[tuple[FieldPath, bool | float | str]]:
    if isinstance(value, dict):
        for name, inner in value.items() if len(path) < _DEEPEST else ():
            yield from _plain_values(inner, (*path, name))
    elif isinstance(value, list):
        yield (*path, SIZE), float(len(value))
    elif isinstance(value, bool | str):
        yield path, value
    elif isinstance(value, int | float) and abs(value) < 1e30 and not math.isnan(value):
        yield path, float(value)


@dataclass(frozen=True)
class Condition:
    """Such as "`fraud.score` is above 0.6"."""

    path: FieldPath
    operator: Operator
    value: Json = None
    """For `contains` and `lacks`, a word, or several of which any counts."""
    optional: bool = False
    """The log has cases without the field, and the condition is false for them. Otherwise it is unknown for them."""

    @property
    def _words(self) -> list[str]:
        return self.value if isinstance(self.value, list) else [self.value]

    def holds(self, fields: Fields) -> bool | None:
        """None where its CEL would give an error."""
        found = fields.get(self.path)
        if self.operator in ("present", "absent"):
            return (found is None) == (self.operator == "absent")
        if found is None:
            return False if self.optional else None
        if self.operator in ("in", "not in"):
            return any(same_value(found, one) for one in self.value) == (self.operator == "in")
        if self.operator in ("contains", "lacks"):
            if not isinstance(found, str):
                return None
            return any(word in found for word in self._words) == (self.operator == "contains")
        return (found > self.value) == (self.operator == "above") if isinstance(found, float) else None

    def cel(self, variable: str, *, negated: bool = False) -> str:
        """As an expression over `signals` or `result`, which may be joined to others by `&&`."""
        if negated and self.optional:
            return f"!({self.cel(variable)})"
        operator = _OPPOSITE[self.operator] if negated else self.operator
        if operator in ("present", "absent"):
            return self._presence(variable) if operator == "present" else f"!({self._presence(variable)})"
        test = self._test(_reference(variable, self.path), operator)
        return f"{self._presence(variable)} && {test}" if self.optional else test

    def _test(self, field: str, operator: Operator) -> str:
        if operator in ("above", "at most"):
            return f"{field} {'>' if operator == 'above' else '<='} {_literal(self.value)}"
        if operator in ("contains", "lacks"):
            test = " || ".join(f"{field}.contains({_literal(word)})" for word in self._words)
            return ("!" if operator == "lacks" else "") + (f"({test})" if len(self._words) > 1 else test)
        if len(self.value) > 1:
            listed = f"{field} in [{', '.join(map(_literal, self.value))}]"
            return listed if operator == "in" else f"!({listed})"
        return f"{field} {'==' if operator == 'in' else '!='} {_literal(self.value[0])}"

    def _presence(self, variable: str) -> str:
        if self.path[0] == VALUES:
            return f"has({_reference(variable, self.path)})"
        path = self.path[:-1] if self.path[-1:] == (SIZE,) else self.path
        tests = [
            f"has({_reference(variable, path[: at + 1])})"
            if _IDENTIFIER.fullmatch(name)
            else f"{_literal(name)} in {_reference(variable, path[:at])}"
            for at, name in enumerate(path)
        ]
        return " && ".join([*tests, f"{_reference(variable, path)} != null"])

    def words(self, whole: str = "") -> str:
        """As a clause. `whole` names the value whose field it tests."""
        name = ".".join(part for part in self.path if part != SIZE) or whole
        name = f"the length of {name}" if self.path[-1:] == (SIZE,) else name
        if self.path[:1] == (VALUES,):
            _, field, key = self.path
            name = _SUMMARY_WORDS[key].format(_literal(field)) if field else _WHOLE_WORDS[key].format(whole)
            name = _literal(field) if field and self.operator in ("present", "absent") else name
        if self.operator in ("present", "absent"):
            return f"{name} is {self.operator}"
        if self.operator in ("in", "not in"):
            values = " or ".join(map(_literal, self.value))
            return f"{name} is {values}" if self.operator == "in" else f"{name} is anything but {values}"
        if self.operator in ("contains", "lacks"):
            between = " and " if self.operator == "lacks" else " or "
            return f"{name} {self.operator} {between.join(map(_literal, self._words))}"
        return f"{name} is {self.operator} {_literal(self.value)}"


def all_of(truths: Iterable[bool | None]) -> bool | None:
    """As CEL's `&&`, for which one false outweighs an unknown."""
    found = set(truths)
    return False if False in found else None if None in found else True


def _reference(variable: str, path: FieldPath) -> str:
    if path[:1] == (VALUES,):
        return f"values({variable}, {_literal(path[1])}).{path[2]}"
    if path[-1:] == (SIZE,):
        return f"size({_reference(variable, path[:-1])})"
    return variable + "".join(f".{name}" if _IDENTIFIER.fullmatch(name) else f"[{_literal(name)}]" for name in path)


def _literal(value: Json) -> str:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return json.dumps(int(value) if is_whole else value, ensure_ascii=False)
