"""Counts the values of each kind that a text holds, in any spelling, and that a tool requires.

"Next Tuesday" gives no argument that could be filled in, but it is a date: the agent can work it out, and need not ask.
"""

import re
from enum import IntEnum
from functools import lru_cache

from rsta.candidates.grounding.slots import Role, Slot
from rsta.candidates.grounding.spans import Form, TextSpan, read_spans
from rsta.core.text.clauses import bounded
from rsta.core.text.dates import DAY, MONTH, WEEKDAY


class Kind(IntEnum):
    DATE = 0
    TIME = 1
    NUMBER = 2
    NAME = 3
    CODE = 4
    ADDRESS = 5
    """Of a mailbox, a page or a file."""


DATE = re.compile(
    rf"\b(?:{MONTH}\.? (?:the )?{DAY}|{DAY} (?:of )?{MONTH}|\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}"
    r"|\d\d?(?:st|nd|rd|th)\b"
    rf"|(?:(?:next|this|last) )?{WEEKDAY}|to(?:day|morrow|night)|yesterday"
    r"|(?:next|this|last) (?:weekend|week|month|year))",
    re.IGNORECASE,
)
TIME = re.compile(
    r"\b(?:\d\d?(?::\d\d){1,2}(?: ?[ap]\.?m\b)?|\d\d? ?(?:[ap]\.?m\b|o['’ ]?clock|in the (?:morning|afternoon|evening))"
    r"|noon|midnight)",
    re.IGNORECASE,
)
_OF_FORM = {
    Form.NUMBER: Kind.NUMBER,
    **dict.fromkeys((Form.NAME, Form.ACRONYM, Form.ADDRESS), Kind.NAME),
    **dict.fromkeys((Form.CODE, Form.TAG), Kind.CODE),
    **dict.fromkeys((Form.EMAIL, Form.URL, Form.PATH), Kind.ADDRESS),
}
_OF_ROLE = {
    Role.DATE: Kind.DATE,
    Role.TIME: Kind.TIME,
    **dict.fromkeys((Role.NUMBER, Role.MONEY), Kind.NUMBER),
    **dict.fromkeys((Role.PLACE, Role.NAME), Kind.NAME),
    **dict.fromkeys((Role.IDENTIFIER, Role.CODE, Role.SECRET), Kind.CODE),
    **dict.fromkeys((Role.EMAIL, Role.URL, Role.FILE, Role.FOLDER), Kind.ADDRESS),
}


def kind_of(slot: Slot) -> Kind | None:
    """None if any words could be the value."""
    if slot.role == Role.CHOICE and slot.type in ("integer", "number"):
        return Kind.NUMBER
    return _OF_ROLE.get(slot.role)


@lru_cache(maxsize=256)
def values_in(text: str) -> tuple[tuple[Kind, str], ...]:
    """Each stretch of the text counts once, as the longest value that it is part of."""
    text = bounded(text)
    found = [
        (kind, *m.span()) for kind, pattern in ((Kind.DATE, DATE), (Kind.TIME, TIME)) for m in pattern.finditer(text)
    ]
    found = found[:40]
    for span in sorted(read_spans(text, None).spans[:120], key=lambda span: span.start - span.end):
        kind = _kind_said(span)
        if kind is not None and not any(start < span.end and span.start < end for _, start, end in found):
            found.append((kind, span.start, span.end))
    return tuple((kind, text[start:end]) for kind, start, end in found)


def _kind_said(span: TextSpan) -> Kind | None:
    return _OF_FORM.get(span.form, Kind.NAME if span.quoted else None)
