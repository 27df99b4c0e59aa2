"""Splits a request into its steps, and tells what it asks for from what it rules out."""

import re
from functools import lru_cache

from rsta.core.text.words import terms

MAX_CLAUSES = 10
_HEAD, _TAIL = 3_000, 1_000

_SENTENCE_END = re.compile(r"(?<=[.!?;])[\"'’”)]?\s+|\n+|[。！？；]")
_VERBS = (
    "add analyze append apply approve assign attach book buy calculate cancel change check close commit compare "
    "compute confirm convert copy create delete deploy describe determine disable display download edit email enable "
    "estimate fetch fill find generate get give insert install invite let list lock look make mention merge move "
    "notify open pay place post print provide publish push put read reject remove rename replace resolve restart "
    "restore retrieve return run save schedule search send set share show sort start submit switch tell translate "
    "turn update upload verify write"
).replace(" ", "|")
# A run of spaces is tried only from its start, or the time would grow with its square.
_NEXT_STEP = re.compile(
    r",?(?<!\s)\s+(?:and\s+)?(?:then|after that|afterwards?|subsequently|followed by|finally)\b,?\s*"
    rf"|(?:,\s*and|,|(?<!\s)\s+and)\s+(?=(?:also\s+|please\s+)?(?:{_VERBS})\b)"
    r"|,?(?<!\s)\s+and\s+(?=[a-z]{3,}(?<!ing)(?<!for)(?<!with)(?<!from)(?<!all)\s+(?:an?|the|my|our|it|them)\b)"
    r"|,?(?<!\s)\s+and\s+(?=[a-z]{3,}(?<!ing)(?<!for)(?<!with)(?<!from)(?<!the)\s+[\w/-]+\.[a-z]{1,4}\b)"
    r"|，?(?:然后|接着|最后)",
    re.IGNORECASE,
)
_SHORT_ORDER = re.compile(r"(?!do|got|confirm)[a-z]+ (?:to )?(?:it|them)\W*", re.IGNORECASE)
_NEGATED = re.compile(
    r"\b(?:do not|don['’]?t|never|no need to|without|rather than|instead of|not to|must not|should not)\s+"
    r"(?!forget|know|remember|have|recall|think|mind|see|understand|hesitate)"
    r"((?:(?!\b(?:but|just|only|and|then)\b)[^,.;:!?\n—]){1,80})",
    re.IGNORECASE,
)
_YES = re.compile(
    r"^\W*(?:yes|yeah|yep|yup|y|ok(?:ay)?|correct|confirm(?:ed)?|approved?|agreed?|ja|oui|s[ií]|да)\b|^\W*(?:是|好|确认)"
    r"|\b(?:go ahead|i confirm|i agree|i approve|please proceed|do it|let['’]s proceed|sounds good)\b",
    re.IGNORECASE,
)
_NO = re.compile(r"^\W*(?:no|nope|nah|wait|stop|actually|never mind|nein|non|нет)\b|^\W*不", re.IGNORECASE)
_INQUIRY = re.compile(
    r"\b(?:what|which|how|when|where|whether|who|show|tell|see|check|know|list|display|view|review|look|find|details?"
    r"|status|curious|retrieve|fetch|search|options|available|overview|summary|provide)\b",
    re.IGNORECASE,
)
_CORRECTION = re.compile(r"\b(?:i meant|actually|make (?:it|that)|correction|instead|my mistake)\b", re.IGNORECASE)
_RESERVATION = re.compile(r"\b(?:not|don['’]?t|never|but|wait|unless|only if|before|instead)\b|\?", re.IGNORECASE)


def bounded(text: str) -> str:
    """The start and end of a very long text, where requests stand; pasted material sits between."""
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


@lru_cache(maxsize=1_024)
def clauses(text: str) -> tuple[str, ...]:
    """In order. Fragments too short to stand alone stay with their neighbour; "commit it" is a whole step."""
    found: list[str] = []
    carried, term_count = "", 0
    for sentence in _SENTENCE_END.split(bounded(text)):
        for part in _NEXT_STEP.split(sentence):
            carried, term_count = f"{carried} {part.strip()}".strip(), term_count + len(terms(part))
            if term_count >= 2 or (term_count and _SHORT_ORDER.fullmatch(carried)):
                found.append(carried)
                carried, term_count = "", 0
    if carried or not found:
        found[-1:] = [" ".join([*found[-1:], carried])]
    while len(found) > 8 * MAX_CLAUSES:  # pair by pair, since the careful way below would take quadratic time
        found = [" ".join(found[at : at + 2]) for at in range(0, len(found), 2)]
    while len(found) > MAX_CLAUSES:
        at = min(range(len(found) - 1), key=lambda i: len(found[i]) + len(found[i + 1]))
        found[at : at + 2] = [f"{found[at]} {found[at + 1]}"]
    return tuple(found)


@lru_cache(maxsize=1_024)
def refused_terms(text: str) -> frozenset[str]:
    """Terms that appear only under a negation: "do not delete the file, just read the file" gives delete."""
    text = bounded(text)
    negated = {term for match in _NEGATED.finditer(text) for term in terms(match[1])}
    return frozenset(negated - set(terms(_NEGATED.sub(" ", text)))) if negated else frozenset()


def negated_stretches(text: str) -> list[tuple[int, int]]:
    """Where the text says what not to do."""
    return [match.span(1) for match in _NEGATED.finditer(text)]


def corrects(text: str) -> bool:
    """Whether it takes back something said before."""
    return says_no(text) or bool(_CORRECTION.search(bounded(text)))


def inquires(clause: str) -> bool:
    """Whether it asks to be told something, rather than for a change."""
    return bool(_INQUIRY.search(clause))


@lru_cache(maxsize=1_024)
def says_yes(text: str) -> bool:
    """Whether a reply agrees."""
    return bool(_YES.search(bounded(text))) and not says_no(text)


def says_no(text: str) -> bool:
    """Whether a reply starts by declining."""
    return bool(_NO.match(text[:100]))


def consents(text: str) -> bool:
    """Whether it reads like a yes with no condition attached. A guess for ranking, which authorises nothing."""
    return says_yes(text) and not _RESERVATION.search(text)
