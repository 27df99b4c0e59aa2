"""Looks for regular expressions in rsta whose time grows faster than their text.

    python benchmarks/slow_patterns.py [--length 1500]

Every pattern that a module compiles or passes to `re` as a literal is run on repeats of short pieces, among them its
own words. One whose CPU time grows more than thirty times on ten times the text is printed. The exit code is then 1.
"""

import argparse
import ast
import importlib
import pkgutil
import re
import sys
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from types import ModuleType

import rsta

PIECES = [
    *" \n\t1aA.,-_/'\"(<[{*@:$#\\é中",
    "1,",
    "1.",
    "1 ",
    "a ",
    "a.",
    "a-",
    "a/",
    "aA",
    "a1",
    ", ",
    ". ",
    " \n",
    "a@",
]
MOST_GROWTH = 30
_TOO_QUICK_TO_MATTER = 0.001


def patterns() -> Iterator[tuple[str, re.Pattern[str], bool]]:
    """Each with its place, and whether it is only ever tried at the start of a text."""
    names = [found.name for found in pkgutil.walk_packages(rsta.__path__, "rsta.") if "__main__" not in found.name]
    for module in map(importlib.import_module, names):
        yield from _patterns_in(module)


def _patterns_in(module: ModuleType) -> Iterator[tuple[str, re.Pattern[str], bool]]:
    source = Path(module.__file__ or "").read_text(encoding="utf-8")
    for name, value in vars(module).items():
        if re.search(rf"(?m)^{name}\b", source):
            uses = set(re.findall(rf"\b{name}\.(\w+)", source))
            for pattern in _within(value):
                yield f"{module.__name__}.{name}", pattern, bool(uses) and uses <= {"match", "fullmatch"}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), use), [ast.Constant(str(text)), _, *_]) if use != "compile":
                yield f"{module.__name__}:{node.lineno}", re.compile(text), use in ("match", "fullmatch")


def _within(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _within(inner)


def texts(pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """An opening, and the piece that is repeated after it."""
    words = list(dict.fromkeys(re.findall(r"(?<!\\)\b[a-z]{2,}", pattern.pattern)))[:6]
    yield from product(["", "1", "a", *words[:3]], PIECES)
    yield from (("", f"{word} ") for word in words)


def seconds(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def worst_growth(pattern: re.Pattern[str], anchored: bool, length: int) -> tuple[float, str] | None:
    """The seconds at ten times `length`, and the text, for the first text on which it grows too fast."""

    def timed(opening: str, piece: str, size: int) -> float:
        text = opening + piece * (size // len(piece)) + "\0!"
        return seconds(lambda: pattern.fullmatch(text) if anchored else pattern.findall(text))

    for opening, piece in texts(pattern):
        if timed(opening, piece, 24) > 0.05:  # exponential, so a longer text would never end
            return float("inf"), f"{opening!r} + {piece!r} * n"
        if (short := timed(opening, piece, length // 10)) > 0.005:
            return short * 100, f"{opening!r} + {piece!r} * n"
        if (usual := timed(opening, piece, length)) > _TOO_QUICK_TO_MATTER and usual > MOST_GROWTH * short:
            return usual * 100, f"{opening!r} + {piece!r} * n"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=1_500)
    length, tried, slow = parser.parse_args().length, 0, 0
    for place, pattern, anchored in patterns():
        tried += 1
        # Twice, since one reading can be noise.
        if worst_growth(pattern, anchored, length) and (found := worst_growth(pattern, anchored, length)):
            slow += 1
            print(f"{place}: about {found[0]:.1f} s for {10 * length:,} characters of {found[1]}", flush=True)
    print(f"{slow} of {tried} patterns grow faster than their text.")
    return int(slow > 0)


if __name__ == "__main__":
    sys.exit(main())
