"""The functions that rsta adds to CEL. One that raises gives a CEL error, which no expression can take for a value."""

import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from rsta.core.text.result_values import values_by_name
from rsta.core.values import Json

FUNCTIONS = ("changes", "coalesce", "latest", "lookup", "sum", "time", "values")

ASK: ContextVar[Callable[..., Json]] = ContextVar("ask")
"""Answers `lookup`, `latest` and `changes` for the evaluation under way, since CEL binds a function only once."""

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}


def mixed_arithmetic(cel: Any) -> Any:
    """CEL has no arithmetic between an integer, such as `size(x)`, and a double; nor `%` on doubles."""
    whole, double = cel.Type.INT, cel.Type.DOUBLE
    functions = []
    for sign, function in _ARITHMETIC.items():
        operands = [[whole, double], [double, whole], *([[double, double]] if sign == "%" else [])]
        overloads = [cel.Overload(f"mixed{sign}{at}", double, pair, impl=function) for at, pair in enumerate(operands)]
        functions.append(cel.FunctionDecl(f"_{sign}_", overloads))
    return cel.CelExtension("mixed", functions=functions)


def own_functions(cel: Any) -> Any:
    """The CEL extension with the functions that rsta adds to the language."""
    anything, text, moment = cel.Type.DYN, cel.Type.STRING, cel.Type.TIMESTAMP
    record = cel.Type.Map(text, anything)
    signatures: dict[str, tuple[Callable[..., Any], Any, list[list[Any]]]] = {
        "changes": (lambda name: ASK.get()("changes", name), cel.Type.BOOL, [[text]]),
        "coalesce": (_coalesce, anything, [[anything, anything]]),
        "latest": (lambda *given: ASK.get()("latest", *given), anything, [[anything], [anything, record]]),
        "lookup": (lambda *given: ASK.get()("lookup", *given), anything, [[text, anything]]),
        "sum": (_sum, anything, [[cel.Type.List(anything)]]),
        "time": (read_time, moment, [[text], [text, text]]),
        "values": (_values, record, [[anything, text]]),
    }
    functions = [
        cel.FunctionDecl(name, [cel.Overload(f"{name}{len(taken)}", gives, taken, impl=function) for taken in forms])
        for name, (function, gives, forms) in signatures.items()
    ]
    return cel.CelExtension("rsta", functions=functions)


def _coalesce(value: Json, otherwise: Json) -> Json:
    return otherwise if value is None else value


def _values(result: Json, name: str) -> Json:
    return values_by_name(result).get(name, {})


def _sum(numbers: list[Json]) -> float:
    if any(type(number) not in (int, float) for number in numbers):
        raise ValueError("sum() takes a list of numbers")
    return math.fsum(numbers)


def read_time(text: str, zone: str = "") -> datetime:
    """ISO 8601. Without an offset of its own it is in `zone`, or in UTC."""
    moment = datetime.fromisoformat(text.strip())
    return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone) if zone else UTC)).astimezone(UTC)
