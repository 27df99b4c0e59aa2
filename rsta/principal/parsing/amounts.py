"""Budgets and deadlines."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from rsta.core.text.dates import DAY_FIRST, MONTH_FIRST, WEEKDAY, WEEKDAYS, read_date, stated_year
from rsta.core.text.words import folded
from rsta.sources.tables.numerals import read_number

COUNTS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True))

_SIGN = r"(?:(?:us|ca|au)?\$|[€£¥₹]|usd|eur|gbp|chf)"
_UNIT = rf"(?:{_SIGN}|dollars?|bucks|euros?|pounds sterling|quid|francs)"
_NUMBER = r"(?P<number>\d(?:[\d.,]{0,14}\d)?)(?P<thousand>k\b)?"
_AMOUNT = rf"(?P<sign>{_SIGN} ?)?{_NUMBER}(?P<unit> ?{_UNIT}(?![a-z]))?"
_TOTAL = r"in total|total|altogether|all in|overall|for (?:all|both|everything)"
_EACH = rf"(?P<each>,? (?:each|apiece|per \w+))?(?P<total>,? (?:{_TOTAL}))?"
_OVER = r"(?:more than|over|above)"
_BELOW = rf"under|below|less than|cheaper than|at most|up to|max(?:imum)?\.?(?: of)?|(?:no|not|nothing) {_OVER}"
_BELOW += rf"|not (?:exceeding|to exceed)|(?:i|we) (?:only|just) have|between {_SIGN}? ?\d[\d.,]* ?{_UNIT}? and"
_RANGE = re.compile(rf"(?<![\w.,])(?:from )?({_SIGN}) ?\d[\d.,]* ?(?:[-–]|to) ?{_SIGN}? ?(?=\d)", re.IGNORECASE)
_TENS = "ten twenty thirty forty fifty sixty seventy eighty ninety".split()
_SPELT = re.compile(
    rf"\b(?:({'|'.join(_TENS)})(?:[- ]({'|'.join(COUNTS)}))?|({'|'.join(COUNTS)}|a)( hundred)?)(?= {_UNIT}\b)", re.I
)
_BUDGET = r"(?:(?:raise|lower|increase|set) )?(?:(?:my|the|a|our) )?(?P<whole>total )?budget(?: is| of| to| at|:)?"
_WILL_NOT = r"(?:don['’]?t|do not|can['’]?t|cannot|won['’]?t)(?: want to)? (?:spend|pay|go)"
_OF_MONEY = r"(?:budget|price|spend|pay|cost)\w*"
_BUDGETS = [
    re.compile(pattern + _EACH, re.IGNORECASE)
    for pattern in (
        rf"(?P<money>\b{_BUDGET} ?(?:(?:{_BELOW}|about|only|now) )?){_AMOUNT}",
        rf"(?P<money>\b{_WILL_NOT} {_OVER} ){_AMOUNT}",
        rf"(?:(?P<money>\b{_OF_MONEY} (?:\w+ )?)|\bfor )?\b(?:{_BELOW}):? ?{_AMOUNT}",
        rf"(?<![\w.,]){_AMOUNT} (?:or (?:less|under|cheaper)|max(?:imum)?|at most|tops|(?P<money>budget))\b",
        rf"(?<![\w.,])(?={_SIGN}|[\d.,]{{1,16}} ?{_UNIT}){_AMOUNT}(?= (?:{_TOTAL})\b)",
    )
]
_ENDS = re.compile(r"\s*(?:$|[,.;!?]|(?:and|but|with|without|please|by|for|that)\b)", re.IGNORECASE)
_AGED = re.compile(r"\b(?:kids?|child(?:ren)?|bab(?:y|ies)|toddlers?|age[sd]?|teens?) ?$", re.IGNORECASE)

_DAY = (
    rf"(?P<near>today|tonight|tomorrow)|(?:this |(?P<next>next) )?(?P<weekday>{WEEKDAY})|(?P<iso>\d{{4}}-\d\d-\d\d)"
    rf"|(?P<written>{MONTH_FIRST}|(?:the )?{DAY_FIRST})|the (?P<nth>\d\d?)(?:st|nd|rd|th)"
)
_ARRIVING = (
    r"(?:(?:(?:it|they|that) )?(?:must |should |has to |needs? to )?"
    r"(?:arriv\w+|deliver\w*|here|needed|need (?:it|them)) )"
)
_BY = re.compile(rf"\b(?:{_ARRIVING}?(?:by|no later than|(?P<before>before)) |{_ARRIVING}(?:on )?)(?:{_DAY})\b", re.I)
_SPAN = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(COUNTS)}) (?P<working>business |working )?(?P<unit>hour|day|week)s?"
_WITHIN = re.compile(
    rf"\b(?:{_ARRIVING}?within|{_ARRIVING}in|in(?= \w+ (?:business|working))) {_SPAN}\b", re.IGNORECASE
)


class Budget(NamedTuple):
    """An amount that may be spent, and whether it was said of each item or of the total."""

    amount: float
    each: bool
    total: bool


def take_budgets(text: str) -> tuple[list[Budget], str]:
    """Also the text without them. "Under 2 kg" is none."""
    found: list[Budget] = []

    def taken(match: re.Match[str]) -> str:
        part, reading = match.groupdict(), read_number(match["number"])
        is_money = any(part.get(name) for name in ("sign", "unit", "money", "each", "total"))
        bare = match[0].lower().lstrip().startswith(("for", "under", "below")) and bool(_ENDS.match(text, match.end()))
        bare = bare and not _AGED.search(text[max(0, match.start() - 12) : match.start()])
        if not (is_money or bare) or not reading or (reading.point is None and reading.comma is None):
            return match[0]
        amount = max(value for value in reading[:2] if isinstance(value, int | float))  # nobody pays 1.200 in tenths
        is_total = bool(part["total"] or part.get("whole"))
        found.append(Budget(float(amount) * (1_000 if part["thousand"] else 1), bool(part["each"]), is_total))
        return ","

    text = _RANGE.sub(r"under \1", _SPELT.sub(_in_digits, text))
    for pattern in _BUDGETS:
        text = pattern.sub(taken, text)
    return found, text


def _in_digits(match: re.Match[str]) -> str:
    tens, ones, count, hundreds = (folded(word) for word in match.groups(""))
    return str(
        10 * (_TENS.index(tens) + 1) + COUNTS.get(ones, 0) if tens else COUNTS.get(count, 1) * (100 if hundreds else 1)
    )


def take_deadline(text: str, today: date) -> tuple[date | None, str]:
    """The deadline that a text sets, if any, and the text without it."""
    if match := _WITHIN.search(text):
        count = int(match["count"]) if match["count"].isdigit() else COUNTS.get(folded(match["count"]), 1)
        hours = count * {"hour": 1, "day": 24, "week": 168}[folded(match["unit"])]
        if match["working"]:
            day = np.busday_offset(today, hours // 24, roll="backward")
            return date.fromisoformat(str(day)), _WITHIN.sub(",", text)
        return today + timedelta(hours // 24), _WITHIN.sub(",", text)
    if match := _BY.search(text):
        with suppress(ValueError):  # such as February 30
            return _day_of(match, today) - timedelta(bool(match["before"])), _BY.sub(",", text)
    return None, text


def _day_of(match: re.Match[str], today: date) -> date:
    if match["near"]:
        return today + timedelta(match["near"].lower() == "tomorrow")
    if match["weekday"]:
        ahead = (WEEKDAYS.index(folded(match["weekday"])) - today.weekday()) % 7
        return today + timedelta(ahead or (7 if match["next"] or match["before"] else 0))
    if match["nth"]:
        this_month = int(match["nth"]) >= today.day
        return (today if this_month else today.replace(day=1) + timedelta(32)).replace(day=int(match["nth"]))
    if match["iso"]:
        return date.fromisoformat(match["iso"])
    day = read_date(match["written"], today.year)
    return day if stated_year(match["written"]) or day >= today else day.replace(year=day.year + 1)
