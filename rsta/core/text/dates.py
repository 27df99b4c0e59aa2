"""The English spellings of a date, as pieces of case-insensitive patterns, and the day that one names."""

import re
from datetime import date

from rsta.core.text.words import folded

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,?\s+(?:of\s+|in\s+)?(?:19|20)\d\d\b)?"
MONTH_FIRST = rf"{MONTH}\.?\s+(?:the\s+)?{DAY}{_YEAR}"
DAY_FIRST = rf"{DAY}\s+(?:of\s+)?{MONTH}\.?{_YEAR}"


def stated_year(written: str) -> int | None:
    """The year that a written date states, if it does."""
    found = re.search(r"\d{4}", written)
    return int(found[0]) if found else None


def read_date(written: str, year: int | None) -> date:
    """The day that a match of `MONTH_FIRST` or `DAY_FIRST` names, in `year` unless it states one.

    Raises ValueError if there is no year, or no such day.
    """
    month, day = re.findall(MONTH, written, re.IGNORECASE)[0], re.findall(r"\d+", written)[0]
    return date(stated_year(written) or year or 0, _MONTHS.index(folded(month)[:3]) + 1, int(day))
