"""The figures in a text, each in one spelling: addresses, dates, times, file names, codes and numbers."""

import re
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rsta.core.text.dates import DAY_FIRST, MONTH_FIRST, read_date

_MOST = 60
_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15})(?:\.\d{1,6})?"
_FIGURE = re.compile(
    r"(?<![\w.+-])(?:(?P<address>[\w.+-]{1,64}@[\w.-]{1,80}\w)"
    r"|(?P<file>[\w.-]{0,79}\w\.[a-z]{2,5}(?![\w.]*\w))"
    r"|\d{4}-(?P<iso>\d\d-\d\d)(?:[t ](?P<at>\d\d:\d\d)[\d:.+z-]{0,20})?"
    rf"|(?P<date>{MONTH_FIRST}|{DAY_FIRST})"
    r"|(?P<time>\d\d?:\d\d)(?::\d\d)?\s?(?P<half>[ap]m)?"
    rf"|(?P<number>{NUMBER})(?:[a-z]{{1,2}})?(?![\w-]|\.\d)"
    rf"|(?P<word>{'|'.join(_WORDS)})\b"
    r"|(?P<code>[a-z_-]{0,40}\d[\w-]{0,60}(?:\.\d{1,9}){0,3}))"
)


class FigureKind(IntEnum):
    ADDRESS = 0
    FILE = 1
    DATE = 2
    TIME = 3
    NUMBER = 4
    CODE = 5


class Figure(NamedTuple):
    kind: FigureKind
    text: str


@lru_cache(maxsize=2_048)
def figures(text: str) -> tuple[Figure, ...]:
    """Of a text in lower case. A date is given as its month and day."""
    found = []
    for match in islice(_FIGURE.finditer(text[:4_000]), _MOST):
        if day := match["iso"]:
            found.append(Figure(FigureKind.DATE, day))
        elif match["date"]:
            with suppress(ValueError):
                found.append(Figure(FigureKind.DATE, f"{read_date(match['date'], 2000):%m-%d}"))
        elif number := match["number"]:
            found.append(Figure(FigureKind.NUMBER, f"{float(number.replace(',', '')):.15g}"))
        elif match["word"]:
            found.append(Figure(FigureKind.NUMBER, str(_WORDS.index(match["word"]) + 2)))
        elif name := next((name for name in ("address", "file", "code") if match[name]), None):
            found.append(Figure(FigureKind[name.upper()], match[name]))
        if clock := match["at"] or match["time"]:
            hour, minute = map(int, clock.split(":"))
            found.append(Figure(FigureKind.TIME, f"{hour % 12 + 12 if match['half'] == 'pm' else hour:02}:{minute:02}"))
    return tuple(dict.fromkeys(found))


def with_digits(found: tuple[Figure, ...]) -> set[Figure]:
    """Also the numbers within the others: "van 3" is van-03, "at 9" is 09:00, and "2:30" may be 14:30."""
    runs = (int(run) for one in found if one.kind != FigureKind.NUMBER for run in re.findall(r"\d{1,15}", one.text))
    times = [(int(one.text[:2]) % 12, one.text[2:]) for one in found if one.kind == FigureKind.TIME]
    numbers = (Figure(FigureKind.NUMBER, str(number)) for number in (*runs, *(hour for hour, _ in times)))
    return {*found, *numbers, *(Figure(FigureKind.TIME, f"{hour:02}{minutes}") for hour, minutes in times)}
