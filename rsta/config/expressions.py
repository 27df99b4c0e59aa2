"""CEL expressions in which 500 and 500.0 are the same number, and an error is never taken for an answer."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from rsta.config.definitions import STRING
from rsta.config.functions import ASK, FUNCTIONS, mixed_arithmetic, own_functions
from rsta.core.errors import did_you_mean
from rsta.core.values import Json, shorten

CALL_VARIABLES = ("args", "doubt", "item", "object", "principal", "said", "signals", "steps", "totals", "now")
CHECK_VARIABLES = (*CALL_VARIABLES, "result")
RUBRIC_VARIABLES = ("args", "final", "object", "principal", "replies", "result", "said", "signals", "steps", "now")

_NUMBER = re.compile(rf"{STRING}|(?<![\w.])(\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?![\w.])", re.DOTALL)
_REFERENCE = re.compile(
    rf"{STRING}|(?<![\w.])([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*)(?![\w(]))?(?:\.([A-Za-z_]\w*)(?![\w(]))?"
)
_PRESENCE = re.compile(r"\bhas\(\s*([\w.]+)\s*\)")
_ASKING = re.compile(rf"""{STRING}|(?<![\w.])(lookup|latest|changes)\s*\(\s*(?:(["'])([^"'\\]*)\2\s*,)?""", re.DOTALL)
_EXACT_IN_DOUBLE = 2**53
_BEYOND_CEL = 2**63
_RESULTS: dict[type, tuple[tuple[str, ...], str]] = {
    bool: (("BOOL",), "true or false, as in `args.amount > 500`"),
    float: (("DOUBLE", "INT"), "a number"),
    str: (("STRING", "DOUBLE", "INT", "BOOL"), "text or a number"),
}


class EvaluationError(Exception):
    """An expression gave no answer.

    The message may quote a signal, so it is for the operator only.
    """


@lru_cache(maxsize=8)
def _environment(variables: tuple[str, ...], mixed: bool = True) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_lists, ext_math, ext_strings

    record = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    types = {
        "doubt": cel.Type.DOUBLE,
        "object": cel.Type.STRING,
        "said": cel.Type.List(cel.Type.STRING),
        "replies": cel.Type.List(cel.Type.STRING),
        "steps": cel.Type.List(record),
        "now": cel.Type.TIMESTAMP,
        "result": cel.Type.DYN,
    }
    declared = {name: types.get(name, record) for name in variables}
    extensions = [ext_lists.ExtLists(), ext_math.ExtMath(), ext_strings.ExtStrings(), own_functions(cel)]
    return cel.NewEnv(variables=declared, extensions=[*extensions, *([mixed_arithmetic(cel)] if mixed else [])])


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


class Doubles:
    """Turns the numbers in CEL variables into doubles.

    Converts each large value once, for all the expressions of a decision.
    """

    def __init__(self) -> None:
        self._known: dict[int, tuple[Json, Json]] = {}

    def of(self, value: Json) -> Json:
        if id(value) not in self._known:
            self._known[id(value)] = value, _doubles(value)  # kept alive, so that its id is not used again
        return self._known[id(value)][1]


class Expression:
    """A compiled CEL expression.

    Tried with every number as a double, then as written, which is what `name.substring(0, 3)` needs.
    """

    def __init__(self, source: str, variables: tuple[str, ...], result: type, names: Iterable[str] = ()) -> None:
        """Raises ValueError with the reason if it does not compile. `names` are those of `let`, for that reason."""
        self.source = source
        self.references = [tuple(filter(None, m.groups())) for m in _REFERENCE.finditer(source) if m[1] in variables]
        self.optional = {tuple(path.split(".")) for path in _PRESENCE.findall(source)}
        """The references that it tests with `has`."""
        self._variables = {reference[0] for reference in self.references}
        asked = [match for match in _ASKING.finditer(source) if match[1]]
        if asked and ("doubt" if any(match[1] == "changes" for match in asked) else "signals") not in variables:
            raise ValueError(f"{asked[0][1]}() cannot be used here. Use only {', '.join(variables)}")
        self.references += [("steps",) for match in asked if match[1] == "latest"]
        self.lookups = [match[3] for match in asked if match[1] == "lookup"]
        """The signals that it looks up by key."""
        if None in self.lookups:
            raise ValueError("write the signal's name in quotes, as in lookup('orders', args.order_id)")
        self._result = result
        self._programs: list[tuple[Any, bool]] = []
        complaint = ""
        for text, as_doubles in ((_NUMBER.sub(_as_double, source), True), (source, False)):
            try:
                self._programs.append((_environment(variables).compile(text), as_doubles))
            except RuntimeError as error:
                complaint = str(error)
        if not self._programs:
            raise ValueError(_compile_advice(complaint, variables, names))
        if result not in _RESULTS:
            return
        kind = str(self._programs[-1][0].return_type())
        with suppress(RuntimeError):  # plain CEL can more often tell the type of a sum
            kind = str(_environment(variables, False).compile(source).return_type())
        kinds, wanted = _RESULTS[result]
        if kind not in (*kinds, "DYN"):
            raise ValueError(f"the expression gives a {kind.lower()}; it must give {wanted}")

    def uses(self, variable: str) -> list[str]:
        """The fields of a variable that it names: `args.amount` gives amount."""
        return list(dict.fromkeys(ref[1] for ref in self.references if ref[0] == variable and len(ref) > 1))

    def reads(self, *variables: str) -> bool:
        return any(reference[0] in variables for reference in self.references)

    def may_read(self, signal: str) -> bool:
        return any(ref[0] == "signals" and ref[1:2] in ((), (signal,)) for ref in self.references)

    def may_test(self, signal: str) -> bool:
        """Whether it can tell that the signal is absent, and so give an answer without it."""
        return ("signals",) in self.references or ("signals", signal) in self.optional

    def evaluate(self, context: Mapping[str, Any], doubles: Doubles | None = None) -> Any:
        """`context` has the variables, and the functions `lookup`, `latest` and `changes` if they can be used."""
        doubles = doubles or Doubles()
        complaint = ""
        for program, as_doubles in self._programs:
            convert = doubles.of if as_doubles else _as_it_is
            asking = ASK.set(partial(_answer, context, convert))
            try:
                outcome = program.eval(data={name: convert(context[name]) for name in self._variables})
                kind, value = str(outcome.type()), outcome.value()
            except (RuntimeError, ValueError, TypeError, OverflowError) as error:
                kind, value = "ERROR", error
            finally:
                ASK.reset(asking)
            # A failed evaluation does not raise: its value is the error's text, which is truthy.
            if kind in _RESULTS[self._result][0] and value == value:
                return self._result(int(value) if kind == "DOUBLE" and value.is_integer() else value)
            complaint = complaint or (str(value) if kind == "ERROR" else f"it gave a {kind.lower()}")
        raise EvaluationError(shorten(complaint, 200))


def _as_it_is(value: Json) -> Json:
    return value


def _answer(context: Mapping[str, Any], convert: Callable[[Json], Json], function: str, *given: Json) -> Json:
    return convert(context[function](*given))


def _compile_advice(complaint: str, variables: tuple[str, ...], names: Iterable[str]) -> str:
    reason = re.sub(r"^.*?<input>:\d+:\d+: | \(in container.*", "", complaint.splitlines()[0])
    if unknown := re.match(r"undeclared reference to '(\w+)", reason):
        suggestion = did_you_mean(unknown[1], (*variables, *FUNCTIONS, *names))
        return f"CEL does not know `{unknown[1]}`.{suggestion} It has {', '.join(variables)}"
    return f"this is not valid CEL ({shorten(reason, 160)}). CEL writes and, or, not and equals as &&, ||, ! and =="
