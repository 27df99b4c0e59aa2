"""Finds the stretches of a text that could be an argument: quotes, codes, numbers, dates, names."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rsta.core.text.clauses import bounded, negated_stretches
from rsta.core.text.dates import DAY_FIRST, MONTH_FIRST, read_date
from rsta.core.text.words import RECENT_VALUES, STOP_WORDS, name_terms


class Form(IntEnum):
    """What a value looks like."""

    WORD = 0
    NAME = 1
    PHRASE = 2
    NUMBER = 3
    CODE = 4
    ACRONYM = 5
    DATE = 6
    TIME = 7
    EMAIL = 8
    PATH = 9
    URL = 10
    ADDRESS = 11
    BOOLEAN = 12
    STRUCTURE = 13
    TAG = 14


class TextSpan(NamedTuple):
    value: str
    form: Form
    start: int
    end: int
    quoted: bool = False
    part: int = 0
    """0 if it stands alone; 1, 2 or 3 if it is the start, middle or end of a longer span; or one of `HALVES`."""


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    spans: tuple[TextSpan, ...]
    words: tuple[TextSpan, ...]
    starts: tuple[int, ...]
    sentence_starts: tuple[int, ...]
    negated: list[tuple[int, int]]
    starts_by_form: dict[tuple[Form, bool], list[int]]
    """Of the spans that stand alone, by their form and whether they are quoted."""

    def around(self, span: TextSpan, before: int, after: int) -> tuple[list[str], list[str]]:
        """The terms before it in its sentence, nearest first, and after it."""
        first, last = bisect_left(self.starts, span.start), bisect_left(self.starts, span.end)
        sentence = bisect_right(self.sentence_starts, span.start)
        opening = bisect_left(self.starts, self.sentence_starts[sentence - 1])
        earlier = [term for word in self.words[max(opening, first - before) : first] for term in name_terms(word.value)]
        return earlier[::-1], [term for word in self.words[last : last + after] for term in name_terms(word.value)]


_DATES = [re.compile(rf"\b{pattern}", re.IGNORECASE) for pattern in (MONTH_FIRST, DAY_FIRST)]
_QUOTED = re.compile(
    r"\"([^\"\n]{1,500})\"|“([^”\n]{1,500})”|`([^`\n]{1,500})`|「([^」\n]{1,500})」"
    r"|(?<!\w)['‘]((?:[^'’\n]|(?<=\w)['’](?=\w)){1,500})['’](?!\w)"
)
_LETTER = r"[^\W\u3040-\u30ff\u3400-\u9fff]"
_WORD = re.compile(
    rf"(?:(?<![\w/])(?:[#@+-]|[~.]{{0,2}}/))?{_LETTER}+(?:(?:[.\-/:@+=?&%\\]{{1,3}}|(?<=\d),(?=\d{{3}}\b)){_LETTER}+)*"
)
_FORMS = [
    (Form.NUMBER, r"[-+]?\d[\d,]*(?:\.\d+)?"),
    (Form.DATE, r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+\S*)?|\d{1,2}/\d{1,2}/\d{2,4}|\d\d/\d{4}"),
    (Form.TIME, r"\d{1,2}:\d\d(?::\d\d)?(?:\s?[aApP][mM])?|\d{1,2}[aApP][mM]"),
    (Form.EMAIL, r"[^@\s]+@[^@\s]+\.\w+"),
    (Form.URL, r"\w+://\S+"),
    (Form.TAG, r"[#@][^\W\d]+"),
    (Form.PATH, r"\S*/\S+|\S+\.[A-Za-z]\w{0,4}"),
    (Form.ACRONYM, r"[A-Z]{2,5}"),
    (Form.CODE, r"(?=\S*[\d_])\S+|[A-Z]{6,}"),
    (Form.ADDRESS, r"\d+(?: [A-Z][\w.]*)+"),
]
_FORM = re.compile("|".join(f"({pattern})" for _, pattern in _FORMS))
_NAMES = re.compile(
    r"(?<![\w/.@-])(?:\d+ )?[A-ZÀ-ÞА-Я][^\W\d_]+(?:(?:[ -]| (?:of|de|the) )[A-ZÀ-ÞА-Я][^\W\d_]+)*"
    r"(?: \d+\b)?(?![\w/@]|\.\w|-\d)"
)
_CALENDAR = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Today|Tomorrow|January|February|March|April|July|(?:Septem|Octo|Novem|Decem)ber"
)
_SENTENCE_END = re.compile(r"(?<!\b[Nn]o)[.!?]\s")
_REGION = re.compile(r", (?:[A-Z]{2,3}\b|[A-Z][a-z]+(?: [A-Z][a-z]+)?)")
_TOPIC = re.compile(
    r"(?:\b(?:for|about|regarding|saying|says|called|named|titled|containing|mentioning)|:)\s+"
    r"(?:(?:an?|the|some|my)\s+)?(?=((?:[^.,;!?\n\"]|[.,](?=\S)){3,200}))",
    re.IGNORECASE,
)
_MEASURE = re.compile(r"(\d+(?:\.\d+)?)(?:-?[A-Za-z]{1,8})")
_TWO_PARTS = re.compile(r"([\w-]+)/([\w-]+)")
HALVES = (4, 5)
"""The `part` of the names before and after a slash."""
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(_SMALL_NUMBERS.split())}
_SHAPES = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", "A" * 26 + "a" * 26 + "9" * 10
)


def form_of(text: str) -> Form:
    if len(text) <= 200 and (match := _FORM.fullmatch(text)) and match.lastindex:
        return _FORMS[match.lastindex - 1][0]
    if text[:1].isupper() and text.count(" ") < 4 and text.rsplit(" ", 1)[-1][:1].isupper():
        return Form.NAME
    return Form.PHRASE if " " in text else Form.WORD


@lru_cache(maxsize=RECENT_VALUES)
def shapes(text: str) -> tuple[str, str]:
    """Two outlines of an identifier: by runs of character classes, and by length with digits taken for capitals."""
    classes = text[:40].translate(_SHAPES)
    return re.sub(r"(.)\1+", r"\1", classes), classes if text.isdigit() else classes.replace("9", "A")


@lru_cache(maxsize=1_024)
def read_spans(text: str, year: int | None) -> Reading:
    """`year` completes a date that names none; without it such a date is not offered."""
    text = bounded(text)
    words = [TextSpan(match[0], form_of(match[0]), match.start(), match.end()) for match in _WORD.finditer(text)]
    quotes = [
        TextSpan(inner.strip(), form_of(inner.strip()), *match.span(match.lastindex or 0), quoted=True)
        for match in _QUOTED.finditer(text)
        if (inner := match[match.lastindex or 0]).strip()
    ]
    wholes = [*quotes, *_dates(text, year)]
    found = {(span.start, span.end, span.value): span for span in wholes}
    for span in (*_names(text), *_single_words(words), *_topics(text)):
        outer = next((w for w in wholes if w.start <= span.start and span.end <= w.end), None)
        if outer is None:
            found.setdefault((span.start, span.end, span.value), span)
        elif outer.quoted and span.form != Form.PHRASE:
            found.setdefault((span.start, span.end, span.value), _within(span, outer))
    spans = sorted(found.values(), key=lambda span: span.start)
    sentences = (0, *(match.end() for match in _SENTENCE_END.finditer(text)))
    by_form: dict[tuple[Form, bool], list[int]] = {}
    for span in spans:
        if not span.part:
            by_form.setdefault((span.form, span.quoted), []).append(span.start)
    return Reading(
        text,
        tuple(spans),
        tuple(words),
        tuple(word.start for word in words),
        sentences,
        negated_stretches(text),
        by_form,
    )


def _within(span: TextSpan, outer: TextSpan) -> TextSpan:
    part = 1 if span.start == outer.start else 3 if span.end == outer.end else 2
    return TextSpan(span.value, span.form, span.start, span.end, part=part)


def _dates(text: str, year: int | None) -> Iterator[TextSpan]:
    for pattern in _DATES:
        for match in pattern.finditer(text):
            try:
                day = read_date(match[0], year)
            except ValueError:
                yield TextSpan(match[0], Form.PHRASE, *match.span())
            else:
                yield TextSpan(day.isoformat(), Form.DATE, *match.span())


def _names(text: str) -> Iterator[TextSpan]:
    for match in _NAMES.finditer(text):
        start, end = match.span()
        parts = [
            TextSpan(w[0], form_of(w[0]), start + w.start(), start + w.end()) for w in re.finditer(r"\S+", match[0])
        ]
        opens_sentence = text[max(0, start - 3) : start].strip(" *")[-1:] in ("", ".", "!", "?", "\n")
        if _CALENDAR.fullmatch(match[0]):
            continue
        if parts[0].value.lower() in STOP_WORDS:
            parts = parts[1:]
        elif opens_sentence and len(parts) == 1 and text[end : end + 1] not in ("", ".", ","):
            continue
        named = [part for part in parts if part.form != Form.NUMBER]
        if not named:
            continue
        runs = {(run[0].start, run[-1].end) for run in (parts, named, named[1:] if opens_sentence else named) if run}
        if region := _REGION.match(text, end):
            runs.add((named[0].start, region.end()))
        for first, last in sorted(runs):
            yield TextSpan(text[first:last], Form.ADDRESS if text[first].isdigit() else Form.NAME, first, last)
        if len(named) > 1:
            whole = TextSpan("", Form.NAME, named[0].start, named[-1].end)
            yield from (_within(part, whole) for part in named if part.value[0].isupper())


def _single_words(words: list[TextSpan]) -> Iterator[TextSpan]:
    for before, word in pairwise([TextSpan("", Form.WORD, 0, 0), *words]):
        if word.form == Form.WORD and before.value.lower() in ("called", "named", "titled"):
            yield TextSpan(word.value, Form.NAME, word.start, word.end)
        elif number := NUMBER_WORDS.get(word.value.lower()):
            yield TextSpan(number, Form.NUMBER, word.start, word.end, part=2)
        elif word.form == Form.WORD and "-" in word.value:
            yield word  # a slug, such as "dark-mode"
        elif word.form not in (Form.WORD, Form.NAME):
            yield word
            if word.form == Form.CODE and (measure := _MEASURE.fullmatch(word.value)):
                yield TextSpan(measure[1], Form.NUMBER, word.start, word.end, part=1)
            elif word.value[0] in "#@":
                yield TextSpan(word.value[1:], form_of(word.value[1:]), word.start, word.end, part=3)
            elif word.form == Form.PATH and (halves := _TWO_PARTS.fullmatch(word.value)):
                # "acme/site" may be an owner and a repository.
                yield TextSpan(halves[1], Form.NAME, word.start, word.end, part=HALVES[0])
                yield TextSpan(halves[2], Form.NAME, word.start, word.end, part=HALVES[1])


def _topics(text: str) -> Iterator[TextSpan]:
    for match in _TOPIC.finditer(text):
        phrase = re.split(r"(?<!\s)\s+(?:and|then|please|so that)\b", match[1])[0].strip()
        if phrase and "'" not in (phrase[0], phrase[-1]) and phrase.split()[0].lower() not in STOP_WORDS:
            yield TextSpan(
                phrase, Form.PHRASE if " " in phrase else form_of(phrase), match.start(1), match.start(1) + len(phrase)
            )
