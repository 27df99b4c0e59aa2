"""Takes a value out of a request, so that what is left has to be asked about."""

import re

from rsta.candidates.grounding.kinds import DATE, TIME
from rsta.candidates.grounding.spans import NUMBER_WORDS
from rsta.core.values import Json

_LEAD = r"(?:\b(?:in|at|to|from|for|of|is|on|near|by|until|with|as|named|called|around)\s+)?(?:the\s+)?"
_REGION = r"(?-i:, [A-Z]\w+(?: [A-Z]\w+)?)?"
_CALENDAR = ((re.compile(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}"), DATE), (re.compile(r"\d\d?:\d\d"), TIME))
_SHORTEST = 3


def without(text: str, accepted: list[Json]) -> str | None:
    """None if the value cannot be found in the text, or too little would be left."""
    values = [element for value in accepted for element in (value if isinstance(value, list) else [value])]
    shorter = text
    for pattern in filter(None, map(_pattern, values)):
        shorter = re.sub(rf"{_LEAD}['\"$#]?(?<!\w)(?:{pattern})(?!\w)['\"]?", "", shorter, flags=re.IGNORECASE)
    if shorter == text or len(shorter.split()) < _SHORTEST:
        return None
    return re.sub(r"\s+(?=[\s.,?!])", "", shorter).strip()


def _pattern(value: Json) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        return None
    if not isinstance(value, str):
        spelt = [word for word, number in NUMBER_WORDS.items() if int(number) == value]
        return "|".join([rf"(?<![\d][.:/-]){re.escape(f'{value:g}')}(?:\.0+)?(?![.:/-]\d)", *spelt])
    # The answer keys respell dates and times, so every one goes, however it was said.
    for spelling, said in _CALENDAR:
        if spelling.fullmatch(value):
            return rf"(?:{said.pattern})(?:,? (?:of )?(?:{said.pattern}|20\d\d))*"
    head = value.split(",")[0]
    initials = "".join(word[0] for word in head.split()) if head.istitle() and " " in head else ""
    return "|".join(
        [re.escape(value), re.escape(head) + _REGION, *([f"(?-i:{re.escape(initials)}C?)"] * bool(initials))]
    )
