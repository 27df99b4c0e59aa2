"""`let:` names for parts of expressions. They are written out in full, so every check of an expression sees them."""

import re
from dataclasses import dataclass

STRING = r"""[rRbB]{0,2}(?:\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""

_HEAD = re.compile(r"\s*([A-Za-z_]\w*)\s*+(?:\(([\w\s,]+)\))?\s*", re.ASCII)
_COMMENT = re.compile(rf"({STRING})|//[^\n]*", re.DOTALL)
_NAME = re.compile(rf"{STRING}|\.\s*\w+|\b([A-Za-z_]\w*)", re.DOTALL)
_PUNCTUATION = re.compile(rf"{STRING}|([][(){{}},])", re.DOTALL)
_LOOP = re.compile(rf"{STRING}|\.(?:all|exists|exists_one|map|filter|sortBy)\(\s*(\w+)\s*,", re.DOTALL)
_PATH = re.compile(r"[A-Za-z_][\w.]*")
_LONGEST = 50_000
_CEL_WORDS = frozenset(
    {"true", "false", "null", "in", "has", "size", "matches", "type", "dyn", "math", "lists", "strings"}
    | {"int", "uint", "double", "string", "bytes", "bool", "list", "map", "timestamp", "duration"}
)


@dataclass(frozen=True, slots=True)
class _Definition:
    parameters: tuple[str, ...]
    body: str


class Definitions:
    """The `let:` names, and their expansion in expressions.

    Each may use the earlier ones, so none can go in a circle. Methods raise ValueError with the remedy.
    """

    def __init__(self, reserved: tuple[str, ...] = ()) -> None:
        self._reserved = _CEL_WORDS.union(reserved)
        self.by_name: dict[str, _Definition] = {}

    def add(self, head: str, source: str) -> str:
        """Gives an expression that uses the new name, for compiling."""
        match = _HEAD.fullmatch(head)
        parameters = tuple(map(str.strip, match[2].split(","))) if match and match[2] else ()
        if match is None or not all(map(str.isidentifier, parameters)):
            raise ValueError("write a name such as `over_limit`, or one with parameters such as `price(line)`")
        names = (match[1], *parameters)
        for at, name in enumerate(names):
            if name in self._reserved or name in self.by_name or name in names[:at]:
                raise ValueError(f"`{name}` already has a meaning. Choose another name")
        body = self.expand(source)
        if parameters:
            # Else a loop in the body would capture an argument that has the name of its variable.
            body = _replaced(body, {name: f"{name}_{match[1]}" for name in _loop_variables(body)})
        self.by_name[match[1]] = _Definition(parameters, body)
        return self.expand(f"{match[1]}({', '.join(['dyn(args)'] * len(parameters))})" if parameters else match[1])

    def expand(self, source: str) -> str:
        source = _COMMENT.sub(lambda found: found[1] or "", source).strip()
        if taken := _loop_variables(source) & self.by_name.keys():
            raise ValueError(f"`{min(taken)}` is a name under `let`, so a loop cannot use it too. Rename one")
        parts, done = [], 0
        for match in _NAME.finditer(source):
            if match.start() < done or (definition := self.by_name.get(match[1])) is None:
                continue
            arguments, end = _arguments(source, match.end()) if definition.parameters else ([], match.end())
            if len(arguments) != len(definition.parameters):
                raise ValueError(f"write it as {match[1]}({', '.join(definition.parameters)})")
            values = (_enclosed(self.expand(argument)) for argument in arguments)
            body = _replaced(definition.body, dict(zip(definition.parameters, values, strict=True)))
            parts += [source[done : match.start()], _enclosed(body)]
            done = end
        expanded = "".join([*parts, source[done:]])
        if len(expanded) > _LONGEST:
            raise ValueError(f"with its `let` names written out it has over {_LONGEST:,} characters. Split it")
        return expanded


def _loop_variables(source: str) -> set[str]:
    return set(filter(None, _LOOP.findall(source)))


def _replaced(source: str, names: dict[str, str]) -> str:
    return _NAME.sub(lambda match: names.get(match[1], match[0]), source)


def _enclosed(source: str) -> str:
    """A plain path stays bare, so that a misspelt field after it is still found at start-up."""
    return source if _PATH.fullmatch(source) else f"({source})"


def _arguments(source: str, start: int) -> tuple[list[str], int]:
    """Those in the brackets at `start`, and where the brackets end."""
    arguments: list[str] = []
    depth = 0
    for match in _PUNCTUATION.finditer(source, start) if source[start:].lstrip().startswith("(") else ():
        sign = match[1] or ""
        depth += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        if depth == 0 or (depth == 1 and sign == ","):
            arguments.append(source[start : match.start()])
        if depth == 0:
            return arguments, match.end()
        if depth == 1 and sign in ("(", ","):
            start = match.end()
    return [], start
