"""Tells a whole, plain yes from every other answer.

No list of refusals is ever complete, so this knows only the yeses: one word outside them, and the answer is none.
"""

import re
import unicodedata

from rsta.core.text.words import name_terms
from rsta.core.tools import own_name
from rsta.core.values import JsonObject
from rsta.oversight.history import named_values
from rsta.sources.tables.cells import as_text

_LONGEST = 200
_FIRM = "yes|yeah|yep|yup|confirmed|confirm|i confirm|ja|oui|sí|si|sim|да|はい|是的|是|确认"
_YES = (
    f"{_FIRM}|y|okay|ok|sure|correct|approved|approve|i approve|agreed|agree|i agree|absolutely|of course|"
    "sounds good|looks good|please do it|please do|do it|please go ahead|go ahead|go for it|"
    "please proceed|lets proceed|lets do it|proceed|好的|好"
)
_COURTESY = (
    "please|thanks|thank you|now|and|i do|i am sure|im sure|thats right|thats correct|that is correct|"
    "bitte|danke|merci|por favor|gracias|пожалуйста|спасибо|谢谢"
)
_LINKS = frozenset({"it", "that", "this", "the", "my", "with", "to", "for", "of"})
_NEVER = frozenset({"no", "not", "never", "wait", "later"})

_APOSTROPHE = re.compile("['’]")
_PUNCTUATION = re.compile(r"[\s.,!;:\"“”#$€£_。、—–-]+")


def _phrases(*lists: str) -> re.Pattern[str]:
    longest_first = sorted("|".join(lists).split("|"), key=len, reverse=True)
    return re.compile(rf"(?:{'|'.join(longest_first)})(?!\S)")


_OPENS, _OPENS_FIRMLY = _phrases(_YES), _phrases(_FIRM)
_SAYS_NOTHING_MORE = re.compile(rf"(?<!\S){_phrases(_YES, _COURTESY).pattern}")


def is_plain_yes(answer: str, tool: str, arguments: JsonObject) -> bool:
    """Whether the answer is a yes and nothing else. After "yes" it may repeat the call: "Yes, close account A-7"."""
    words = " ".join(_words(answer)) if len(answer) <= _LONGEST else ""
    if not _OPENS.match(words):
        return False
    rest = _SAYS_NOTHING_MORE.sub("", words).split()
    return not rest or (bool(_OPENS_FIRMLY.match(words)) and _repeats_the_call(rest, tool, arguments))


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub(" ", _APOSTROPHE.sub("", unicodedata.normalize("NFKC", text).casefold())).split()


def _repeats_the_call(words: list[str], tool: str, arguments: JsonObject) -> bool:
    """In the tool's own words. Ids and amounts count only all together: naming some may be a yes to those alone."""
    action = set(name_terms(own_name(tool)))
    naming = {word for word in words if word.isalpha() and action.intersection(name_terms(word))} - _NEVER
    others = set(words) - naming - _LINKS
    values = (as_text(value) or "" for _, value in named_values(arguments))
    figures = {word for value in values if " " not in value and re.search(r"\d", value) for word in _words(value)}
    return not others or others == figures
