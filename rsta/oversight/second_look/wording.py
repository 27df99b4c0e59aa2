"""The English wordings that bear on how far a write should reach. None is enough for a doubt."""

import re


def _any(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{phrases})\b")


_NO_PERIOD = r"(?! (?:\d|few|week|month|year|quarter|night|time|name|\w*day))"

THE_REST = _any(r"else|other|others|rest|anywhere|more|further|existing|already")
EVERY = _any(r"all|every\w*|each|both|any|whole|entire\w*|them|those|these|ones|whatever|tod[oa]s|tous|alle")
SELECTS = _any(
    r"latest|last|first|next|newest|oldest|earliest|recent|most|least|biggest|largest|smallest|cheapest|highest"
    r"|lowest|second|third|newer|older|earlier|later|before|after|over|under|than|today'?s?|tomorrow'?s?"
    r"|yesterday'?s?|duplicate|twice|empty|other|current|overdue|expired"
)
LATEST = _any(rf"(?:latest|last|newest|newer|most recent){_NO_PERIOD}")
EARLIEST = _any(rf"(?:earliest|first|oldest|older){_NO_PERIOD}")
AGAIN = _any(r"again|another|twice|times|more|second|same|retry|repeat|redo|resend|each|both|two|three")
CONDITION = _any(r"if(?! (?:you|possible|that|it'?s not too))|unless|whether|provided|as long as|otherwise")
IF_SO = _any(r"if (?:so|not|yes)|otherwise")
ADDS_TO = _any(
    r"add\w*|append\w*|insert|include|also|extend|fix|correct|change|update|edit|bump|mark|tick|remove|typo"
    r"|line|entry|section|end|bottom|top|tag"
)
MAKES_NEW = _any(
    r"new|create|save|export|write|draft|make|generate|start|prepare|called|named|as|put it|add an? \S+\.\w+"
)
REPLACES = _any(r"overwrite|replace|rewrite|from scratch|start over|reset|restore|wipe|should (?:just )?(?:say|read)")
A_PART = _any(r"from|off|out of|only|just|still|keep")
