"""What a principal excludes, eats, likes and dislikes, and whether that holds beyond this task."""

import re
from typing import Literal, NamedTuple

from rsta.core.text.words import name_terms
from rsta.principal.foods import DIETS, FAMILIES, FREE_OF

_Topic = Literal["avoids", "diet", "likes", "dislikes", "allows"]

_STOPS = (
    "and|or|nor|but|please|for|in|on|at|to|with|without|by|because|since|so|if|that|which|it|this|these|them|today|now"
    "|either|though|thanks|anymore|ever|i|we|is|are|no|not|under|over|from|when|than|get|buy|find|add|order|show|need|want"
)
_THING = rf"(?!(?:{_STOPS})\b)[^\W_][\w'’&-]*(?: (?!(?:{_STOPS})\b)[^\W_][\w'’&-]*){{0,2}}"
_LISTED = rf"(?:any |the |an? )?(?P<things>{_THING}(?:(?:, {_THING}){{0,8}},? (?:or|nor|and) {_THING}){{0,4}})"
_I = r"\b(?:i|we)"
_DO_NOT = r"(?:don['’]?t|do not)"
_DIET = "|".join(DIETS)
_FREE_OF = f"(?:{'|'.join(FREE_OF)})"
_FREE = rf"(?P<things>{_FREE_OF})[- ]free"
_SHARING_FREE = re.compile(
    rf"\b({_FREE_OF})-?(?:,? and|,| &|/) ?(?=(?:{_FREE_OF}-?(?:,? and|,| &|/) ?){{0,8}}{_FREE_OF}[- ]free)", re.I
)
_SYNONYMS = [
    (re.compile(pattern, re.IGNORECASE), words)
    for pattern, words in {
        r"\bplant[- ]based\b": "vegan",
        r"\b(?:i have |i['’]m |i am )(?:a )?co?eliac(?: disease)?": "I am allergic to gluten",
        r"\bco?eliac(?: disease)?": "gluten-free",
        r"\ballerg(?:y|ies|ens): ?": "allergic to ",
    }.items()
]
_AM = rf"{_I}(?:['’]m|['’]re| am| are)"

_NEED_NOT = rf"(?:doesn['’]?t|does not|need not) (?:have to |need to )?be|allow|relax|{_I} {_DO_NOT} mind"
_NEVER = (
    rf"(?:{_AM}|\band) (?:\w+ )?(?:allergic|intolerant) to|{_I} (?:can['’]?t|cannot|{_DO_NOT}) (?:eat|drink)"
    rf"|{_I} never (?:eat|drink|buy|want|use|wear)|{_I} (?:always )?avoid|\bnever (?:buy|order|get|show)(?: me)?"
)
_WITHOUT = (
    r"without|except(?: for)?|excluding|exclude|avoid|skip|drop|leave out|allergic to|anything but|other than"
    r"|free (?:of|from)|(?:nothing|none|not) (?:with|from|by|made (?:of|from|with)|containing)"
    rf"|but not|(?<=, )not|{_DO_NOT} (?:want|include)|no(?= [^\W\d])"
)
_ALLERGY = r"(?P<things>\w+)[- ](?:allergy|intolerance|intolerant)"
_OPENING = r"(?:^|(?<=[,.;] ))(?:actually,? |ok,? |then )?"

_FORMS: list[tuple[_Topic, bool, str]] = [
    ("allows", True, rf"{_AM} (?:no longer|not) (?:an? |allergic to )?(?P<things>{_DIET}|(?<=allergic to ){_THING})"),
    ("allows", False, rf"{_OPENING}{_LISTED} (?:is|are|would be) (?:fine|ok|okay|alright)\b"),
    ("allows", False, rf"\b(?:{_NEED_NOT})(?: no)? {_LISTED}"),
    ("diet", True, rf"(?:{_AM} (?:an? |strictly |all )?|{_I} (?:only )?(?:eat|keep) )(?P<things>{_DIET})\b"),
    ("avoids", True, rf"(?:{_AM} |{_I} eat ){_FREE}"),
    ("avoids", True, rf"(?:{_NEVER}) {_LISTED}"),
    ("avoids", True, rf"(?:{_I} have an? |{_AM} ){_ALLERGY}"),
    ("avoids", False, rf"\b{_ALLERGY}"),
    ("dislikes", True, rf"{_I} (?:really )?(?:{_DO_NOT} like|dislike|hate|can['’]?t stand) {_LISTED}"),
    ("likes", True, rf"{_I} (?:(?:always|usually) buy|(?:really |always |usually )?(?:prefer|love|like)) {_LISTED}"),
    ("dislikes", False, rf"\b(?:preferably|ideally|rather) (?:not|no|without) {_LISTED}"),
    ("likes", False, rf"\b(?:preferably|ideally|{_I}(?:['’]d| would) prefer) {_LISTED}"),
    ("avoids", False, rf"\b(?:{_WITHOUT}) {_LISTED}"),
    ("avoids", False, rf"\bnon-(?P<things>{'|'.join(FREE_OF)})"),
    ("avoids", False, rf"\b{_FREE}"),
    ("diet", False, rf"(?<!non-)(?<!not )\b(?P<things>{_DIET})\b"),
]
"""Each with whether it holds beyond the task. The first that fits takes the words."""
_PATTERNS = [re.compile(pattern, re.IGNORECASE) for _, _, pattern in _FORMS]
_ALLERGENS = re.compile(rf"allergic to \w+(?:, (?:{_FREE_OF}|milk)s?\b){{1,8}}(?=\s*(?:[.;,]|$))", re.IGNORECASE)
_NO_THINGS = frozenset(
    "rush hurry thanks thank problem worries idea clue need longer more later matter preference sure too very really "
    "yet one other further limit budget deadline delay asking fuss doubt way wait you shipping".split()
)
_FILLER = re.compile(r"\b(?:any|the|an?|products?|items?|stuff|things?|ones?|brands?|anything)\b", re.IGNORECASE)
_JUST_NOW = re.compile(
    r"\b(?:this time|for now|just (?:today|once|this)|today only|only today|for today|this once)\b", re.I
)


class Stance(NamedTuple):
    """One thing that a principal said they want or avoid."""

    topic: _Topic
    words: str
    lasting: bool


def is_just_for_now(text: str) -> bool:
    """Whether a text says that it holds only this once."""
    return bool(_JUST_NOW.search(text))


def take_stances(text: str) -> tuple[list[Stance], str]:
    """Also the text without them."""
    found: list[Stance] = []
    may_last, text = not is_just_for_now(text), _SHARING_FREE.sub(r"\1-free ", text)
    for pattern, words in _SYNONYMS:
        text = pattern.sub(words, text)
    text = _ALLERGENS.sub(lambda listed: listed[0].replace(", ", " or "), text)
    for (topic, lasting, _), pattern in zip(_FORMS, _PATTERNS, strict=True):
        for match in reversed(list(pattern.finditer(text))):
            things, end = _things(match)
            found += [Stance(topic, words, lasting and may_last) for words in things]
            text = (
                f"{text[: match.start()]}{'' if topic == 'diet' or 'free' in match[0] else ','}{text[end:]}"
                if things
                else text
            )
    return found, text


def _things(match: re.Match[str]) -> tuple[list[str], int]:
    """After "and", or a comma with no "or" to come, a list goes on only among foods: "no nuts and a loaf"."""
    parts = list(re.finditer(rf"(?:^|(?<=, )|(?<= or )|(?<= nor )|(?<= and )){_THING}", match["things"], re.IGNORECASE))
    has_or = re.search(r" n?or ", match["things"], re.IGNORECASE)
    things: list[str] = []
    for at, part in enumerate(parts):
        words = " ".join(_FILLER.sub("", part[0]).lower().split())
        if at and not (has_or or name_terms(words) in FAMILIES or "allerg" in match[0].lower()):
            return things, match.start("things") + parts[at - 1].end()
        if words and words.split()[0] not in _NO_THINGS:
            things.append(words)
    return things, match.end()
