"""CEL expressions in which 500 and 500.0 are the same number, and an error is never taken for an answer."""

import math
import operator
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rsta.core.errors import did_you_mean
from rsta.core.values import Json, shorten

CALL_VARIABLES = ("args", "item", "object", "principal", "signals", "steps", "totals", "now")
CHECK_VARIABLES = (*CALL_VARIABLES, "result")

_STRING = r"""[rRbB]{0,2}(?:\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_NUMBER = re.compile(rf"{_STRING}|(?<![\w.])(\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?![\w.])", re.DOTALL)
_REFERENCE = re.compile(
    rf"{_STRING}|(?<![\w.])([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*)(?![\w(]))?(?:\.([A-Za-z_]\w*)(?![\w(]))?"
)
_PRESENCE = re.compile(r"\bhas\(\s*([\w.]+)\s*\)")
_EXACT_IN_DOUBLE = 2**53
_BEYOND_CEL = 2**63
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
_RESULTS: dict[type, tuple[tuple[str, ...], str]] = {
    bool: (("BOOL",), "true or false, as in `args.amount > 500`"),
    float: (("DOUBLE", "INT"), "a number"),
    str: (("STRING", "DOUBLE", "INT", "BOOL"), "text or a number"),
}


class EvaluationError(Exception):
    """The message may quote a signal, so it is for the operator only."""


@lru_cache(maxsize=4)
def _environment(variables: tuple[str, ...], mixed: bool = True) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_math, ext_strings

    record = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    types = {
        "object": cel.Type.STRING,
        "steps": cel.Type.List(record),
        "now": cel.Type.TIMESTAMP,
        "result": cel.Type.DYN,
    }
    declared = {name: types.get(name, record) for name in variables}
    extensions = [ext_math.ExtMath(), ext_strings.ExtStrings(), *([_mixed(cel)] if mixed else [])]
    return cel.NewEnv(variables=declared, extensions=extensions)


def _mixed(cel: Any) -> Any:
    """CEL has no arithmetic between an integer, such as `size(x)`, and a double; nor `%` on doubles."""
    whole, double = cel.Type.INT, cel.Type.DOUBLE
    functions = []
    for sign, function in _ARITHMETIC.items():
        operands = [[whole, double], [double, whole], *([[double, double]] if sign == "%" else [])]
        overloads = [cel.Overload(f"mixed{sign}{at}", double, pair, impl=function) for at, pair in enumerate(operands)]
        functions.append(cel.FunctionDecl(f"_{sign}_", overloads))
    return cel.CelExtension("mixed", functions=functions)


def _as_double(match: re.Match[str]) -> str:
    literal = match[1]
    if literal is None or (literal.isdigit() and int(literal) >= _EXACT_IN_DOUBLE):
        return match[0]
    return f"dyn({literal}.0)" if literal.isdigit() else f"dyn({literal})"


def _doubles(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _doubles(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_doubles(inner) for inner in value]
    if type(value) is not int or _EXACT_IN_DOUBLE <= abs(value) < _BEYOND_CEL:
        return value
    return float(value)


class Expression:
    """Tried with every number as a double, then as written, which is what `name.substring(0, 3)` needs."""

    def __init__(self, source: str, variables: tuple[str, ...], result: type[bool | float | str]) -> None:
        """Raises ValueError with the reason if it does not compile."""
        self.source = source
        self.references = [tuple(filter(None, m.groups())) for m in _REFERENCE.finditer(source) if m[1] in variables]
        self.optional = {tuple(path.split(".")) for path in _PRESENCE.findall(source)}
        """The references that it tests with `has`."""
        self._variables = {reference[0] for reference in self.references}
        self._result = result
        self._programs: list[tuple[Any, bool]] = []
        complaint = ""
        for text, as_doubles in ((_NUMBER.sub(_as_double, source), True), (source, False)):
            try:
                self._programs.append((_environment(variables).compile(text), as_doubles))
            except RuntimeError as error:
                complaint = str(error)
        if not self._programs:
            raise ValueError(_compile_advice(complaint, variables))
        kind = str(self._programs[-1][0].return_type())
        with suppress(RuntimeError):  # plain CEL can more often tell the type of a sum
            kind = str(_environment(variables, False).compile(source).return_type())
        kinds, wanted = _RESULTS[result]
        if kind not in (*kinds, "DYN"):
            raise ValueError(f"the expression gives a {kind.lower()}; it must give {wanted}")

    def uses(self, variable: str) -> list[str]:
        """The fields of a variable that it names: `args.amount` gives amount."""
        return list(dict.fromkeys(ref[1] for ref in self.references if ref[0] == variable and len(ref) > 1))

    def may_read(self, signal: str) -> bool:
        return any(ref[0] == "signals" and ref[1:2] in ((), (signal,)) for ref in self.references)

    def may_test(self, signal: str) -> bool:
        """Whether it can tell that the signal is absent, and so give an answer without it."""
        return ("signals",) in self.references or ("signals", signal) in self.optional

    def evaluate(self, context: Mapping[str, Any]) -> Any:
        data = {name: context[name] for name in self._variables}
        complaint = ""
        for program, as_doubles in self._programs:
            try:
                outcome = program.eval(data=_doubles(data) if as_doubles else data)
                kind, value = str(outcome.type()), outcome.value()
            except (RuntimeError, ValueError, TypeError, OverflowError) as error:
                kind, value = "ERROR", error
            # A failed evaluation does not raise: its value is the error's text, which is truthy.
            if kind in _RESULTS[self._result][0] and value == value:
                return self._result(int(value) if kind == "DOUBLE" and value.is_integer() else value)
            complaint = complaint or (str(value) if kind == "ERROR" else f"it gave a {kind.lower()}")
        raise EvaluationError(shorten(complaint, 200))


def _compile_advice(complaint: str, variables: tuple[str, ...]) -> str:
    reason = re.sub(r"^.*?<input>:\d+:\d+: | \(in container.*", "", complaint.splitlines()[0])
    if unknown := re.match(r"undeclared reference to '(\w+)", reason):
        return f"CEL does not know `{unknown[1]}`.{did_you_mean(unknown[1], variables)} It has {', '.join(variables)}"
    return f"this is not valid CEL ({shorten(reason, 160)}). CEL writes and, or, not and equals as &&, ||, ! and =="
