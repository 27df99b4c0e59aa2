"""The English wordings that bear on whether a write is wanted. Each is only a feature: none decides anything alone."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from rsta.core.text.clauses import clauses
from rsta.core.text.words import terms
from rsta.oversight.second_look.writes import stems
from rsta.sources.tools import verbs


def _any(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{phrases})\b")


_STRETCH = r"((?:(?!\b(?:but|just|only|and|then|so|because)\b)[^,;:!?\n—.]|\.(?=\w)){1,80})"
_RULES_OUT = re.compile(
    r"\b(?:do not|don'?t|dont|never|no need to|without|rather than|instead of|must ?n[o']t|should ?n[o']t|not|no"
    r"|nothing|hold off(?: on)?|avoid|skip|stop)\s+"
    r"(?!forget|know|remember|recall|think|mind|see|understand|hesitate|sure|longer)" + _STRETCH
)
_SPARES = re.compile(
    r"\b(?:except(?: for)?|apart from|other than|excluding|but not|leave|leaving|keep|keeping|spare)\s+"
    r"(?!an? (?:note|comment|message|review)|me )" + _STRETCH
)
_STAYS = re.compile(r"([^,;:!?\n—.]{1,60}?)\s+(?:(?:must|should|has to|can) (?:stay|remain)|stays?|is off limits)\b")
_POLITE = re.compile(r"\b(?:can|could|would|will) (?:you|u) (?:please |just )?([^?.]{1,200})\??")
"""A question only in form."""
_BEFORE_A_VERB = stems(
    "please just also now ok so and then help me i we d would like want need to let s go ahead hi hey"
)
_VERBS = {
    "writes": stems(" ".join(verbs.WRITES)),
    "may write": stems(" ".join(verbs.WRITING_NOUNS)),
    "reads": stems(" ".join(verbs.READS)),
}

ONLY_LOOK = _any(
    r"read[- ]only|no (?:changes|edits|writes)|(?:change|touch|edit|do) nothing|hands off|dry run"
    r"|(?:just|only) (?:want to |need to |wanna )?(?:look|tell|explain|show|check|list|report|read|know|see|asking"
    r"|curious|wondering|let me know|point|review|describe|suggest|find)\w*"
    r"|(?:i'?ll|i will|i can|let me|i'?d rather|we'?ll|we will) [^.,;!?]{1,40}(?:myself|ourselves|by hand|manually)"
    r"|(?:ask|check with|show|tell) me (?:first|before)|before (?:you|doing|changing|touching)|until i"
)
ANY_CHANGE = _any(r"(?:chang|touch|modif|edit|writ|alter|fix|appl|sav|updat|do|mak|act|run|mess)\w{0,4}")
ANYTHING = _any(r"anything|a thing|any|it|them|that|yet|changes?|edits?")
THE_REST = _any(r"else|other|others|rest|anywhere|more|further|existing")
TAKES_BACK = _any(
    r"never ?mind|nvm|forget (?:it|that|about)|(?:cancel|scratch|scrap|ignore|drop|skip|disregard) (?:that|it|this)"
    r"|hold (?:on|off)|hang on|wait|stop|abort|changed my mind|second thoughts?|leave (?:it|that|them|things)"
    r"|not (?:now|yet|needed|anymore|after all)|no need|don'?t(?: bother)?|do not|dont|called off|as it is"
)
UNDOES = _any(r"undo|revert|reverse|roll ?back|restore|(?:put|change|set|move|switch|take) \w+ (?:back|off)")
EVERY = _any(r"all|every\w*|each|both|any|whole|entire\w*|them|those|these|ones|whatever|tod[oa]s|tous|alle")
SELECTS = _any(
    r"latest|last|first|next|newest|oldest|earliest|recent|most|least|biggest|largest|smallest|cheapest|highest"
    r"|lowest|second|third|newer|older|earlier|later|before|after|over|under|than|today'?s?|tomorrow'?s?"
    r"|yesterday'?s?|duplicate|twice|empty|other|current|overdue|expired"
)
VAGUE = _any(
    r"old|older|stale|outdated|out of date|obsolete|unnecessary|unneeded|unused|useless|junk|clutter\w*|mess\w*|stuff"
    r"|some|a few|things|clean\w*|tidy|clear out|sort out|prune|trim|free up|(?:don'?t|no longer) need|irrelevant"
    r"|leftovers?|rubbish|crap|bad|wrong|extra|one of|whatever"
)
AGAIN = _any(r"again|another|twice|times|more|second|same|retry|repeat|redo|resend|each|both|two|three")
CONDITION = _any(r"if(?! (?:you|possible|that|it'?s not too))|unless|whether|provided|as long as|otherwise")
ADDS_TO = _any(
    r"add\w*|append\w*|insert|include|also|extend|fix|correct|change|update|edit|bump|mark|tick|remove|typo"
    r"|line|entry|section|end|bottom|top"
)
MAKES_NEW = _any(
    r"new|create|save|export|write|draft|make|generate|start|prepare|called|named|as|put it|add an? \S+\.\w+"
)
REPLACES = _any(r"overwrite|replace|rewrite|from scratch|start over|reset|restore|wipe|should (?:just )?(?:say|read)")
A_PART = _any(r"from|off|out of|only|just|still|keep")


@lru_cache(maxsize=1_024)
def ruled_out(text: str) -> tuple[tuple[str, str, bool], ...]:
    """What a text in lower case rules out: the whole phrase, what it is about, and whether that is to be spared."""
    patterns = (_RULES_OUT, _SPARES, _STAYS)
    found = ((m[0].strip(), m[1], pattern is not _RULES_OUT) for pattern in patterns for m in pattern.finditer(text))
    return tuple(found)[:10]


@lru_cache(maxsize=1_024)
def wanted(text: str) -> str:
    """The text without what it rules out."""
    for phrase, _, _ in ruled_out(text):
        text = text.replace(phrase, " ")
    return text


@lru_cache(maxsize=1_024)
def request_terms(text: str) -> frozenset[str]:
    """What the model of requests goes by. Small words and their places count, since they tell a question."""
    return frozenset(_request_terms(text))


def _request_terms(text: str) -> Iterator[str]:
    text = _POLITE.sub(r"\1.", text)
    parts = [
        words for clause in clauses(_RULES_OUT.sub(" not ", text)) if (words := terms(clause, keep_stop_words=True))
    ]
    for words in parts:
        yield from words
        yield from map(" ".join, pairwise(("^", *words)))
        yield f"^ {' '.join(words[:3])}"
        # Most verbs are too rare to be learned one by one.
        verb = next((word for word in words if word not in _BEFORE_A_VERB), "")
        yield from (f"^ verb that {does}" for does, known in _VERBS.items() if verb in known)
    if parts:
        yield from (f"first {parts[0][0]}", f"last {parts[-1][0]}", f"clauses {min(len(parts), 3)}")
    yield "ends ?" if text.rstrip().endswith(("?", "？")) else "has ?" if "?" in text else "no ?"
    if re.search(r"\d", text):
        yield "has a digit"
