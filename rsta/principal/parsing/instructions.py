"""From the turns of a principal to their wishes. A later turn corrects an earlier one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import lru_cache

from rsta.core.text.clauses import bounded
from rsta.core.text.words import folded, term_set
from rsta.principal.parsing.amounts import COUNTS, take_budgets, take_deadline
from rsta.principal.parsing.stances import Stance, take_stances
from rsta.principal.wishes import Need, Wishes, joined, least

MOST_NEEDS = 20


def _words(*choices: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(choices)})\b", re.IGNORECASE)


_USUAL_THINGS = r"usual (?:items|order|things|groceries|stuff)"
_USUAL = _words(
    rf"(?:my|our|the) (?:{_USUAL_THINGS}|usuals?|regulars)",
    r"(?:my|our) (?:regular|favou?rites?|preferred)|as usual|what (?:i|we) (?:usually|always|normally) \w+",
)
_LAST = _words(
    r"(?:the )?same(?= .{0,40}last time)|(?:as|like|from) last time|my last order|what (?:i|we) \w+ last time"
)
_ALL_OF_A_HABIT = _words(rf"usuals|{_USUAL_THINGS}|regulars|favou?rites|last order|(?:my|the) usual(?=,| and| plus)")
_TOGETHER = _words(
    r"(?:as )?(?:an?|one) (?:\w+ )?bundle(?: of| with)?|as (?:a|one) (?:set|kit)|that go together|bundle",
    r"put together(?: an? (?:\w+ ){0,2}(?:set|kit|bundle)(?: of| with)?)?",
)
_CHEAP = _words(r"cheap(?:est|er)?|inexpensive|affordable|low[- ]cost|lowest price")
_LIFT = r"forget(?: about)?|ignore|drop|relax|lift"
_ANY_BUDGET = _words(rf"(?:no|any|{_LIFT})(?: the| my)? (?:budget|price limit)\b(?! to)|any price")
_ANY_DAY = _words(rf"no (?:rush|hurry|deadline)|(?:{_LIFT}) the (?:deadline|delivery date)|any (?:day|time) is fine")
_CONCEDING = _words(
    r"ok(?:ay)?|yes|fine|sure|then|actually|please|let['’]?s|say|i|we|can|could|make|it|that|go|do|up|to",
    r"raise|lower|increase|stretch|in total",
)
_AMOUNT_ALONE = re.compile(r"[$€£¥₹] ?\d[\d.,]*|\d[\d.,]* ?(?:[$€£]|dollars|euros)|\d\d[\d.,]*", re.IGNORECASE)
"""The answer to "Which limit shall I relax?"."""
_CORRECTION = re.compile(r"(?<=[.!;,] )(?=actually\b)", re.IGNORECASE)
_DOZEN = re.compile(r"\b(half )?a dozen\b", re.IGNORECASE)
_FOLLOWING = _words(r"actually|also|and|but|in|with|only|make (?:it|that)|instead|rather|ok|okay|preferably")
_SIGNS = {
    "budget": re.compile(r"[$€£] ?\d|\d ?[$€£]|\b(?:budget|afford|dollars|euros|bucks)\b", re.IGNORECASE),
    "allergy": re.compile(r"allerg|intoleran|anaphyla", re.IGNORECASE),
    "deadline": _words(r"deadline|no later than|in time for|(?:arrives?|delivered|need (?:it|them)) (?:by|before)"),
}
_ANOTHER_THING = _words(rf"and (?:an?|\d\d?|{'|'.join(COUNTS)})(?= )")
_PLACING = _words(
    r"(?:to|in|into) (?:my|the|our) (?:cart|basket|order)|check ?out|have (?:it|them) \w+|please|again|instead"
)
_BETWEEN = re.compile(r"[,;:!?\n]|\.(?!\d)|\b(?:and|plus|then|also|as well as)\b", re.IGNORECASE)
_LEADING_IN = _words(
    r"just|but|actually|ok|okay|yes|no|thanks|i|we|d|m|am|would|can|could|you|me|us|like|want|need|to|looking|for|help",
    r"buy|order|reorder|get|find|add|show|search|pick|choose|recommend|suggest|purchase|give",
    r"some|something|a|an|the|new|of|on|with",
)
_ASKING = re.compile(rf"^(?:\W*{_LEADING_IN.pattern})+\W*", re.IGNORECASE)
_NO_NEED = _words(r"in|at|by|so|if|because|do|don['’]?t|it|they|that|my \w+ (?:has|is)")
_UNITS = r"[a-z]{1,2}|inch\w*|lit(?:er|re)s?|pack|gallons?|watts?|rings?|holes?"
_COUNTED = re.compile(rf"(\d{{1,2}}|{'|'.join(COUNTS)}) ?x? (?!(?:{_UNITS})\b)(?=[^\W\d])", re.IGNORECASE)


def wishes_of(turns: Iterable[tuple[str, date]], standing: Wishes) -> Wishes:
    """`standing` is what the principal's profile says."""
    for text, today in turns:
        for part in _CORRECTION.split(_DOZEN.sub(lambda dozen: "6" if dozen[1] else "12", _guarded(text))):
            standing = _after(standing, part, today)
    return standing


def follows_up(text: str) -> bool:
    """Whether it adds to an earlier instruction, and does not begin another."""
    return bool(_FOLLOWING.match(text.strip())) or not _after(Wishes(budget=1.0), _guarded(text), date.min).needs


def unread_limits(text: str, wishes: Wishes) -> list[str]:
    """Warnings for words that sound like a limit of a kind that was not found."""
    found = {"budget": wishes.most_for_one is not None, "allergy": wishes.exclusions, "deadline": wishes.deadline}
    lifted = _ANY_DAY.search(text) or _ANY_BUDGET.search(text) or any(one.topic == "allows" for one in stances_in(text))
    missed = (kind for kind, sign in _SIGNS.items() if not found[kind] and not lifted and sign.search(text))
    return [f"The words may state a limit ({kind}) that was not understood, so none is applied." for kind in missed]


def stances_in(text: str) -> list[Stance]:
    """What a text says that the principal likes, dislikes, avoids or eats."""
    return take_stances(take_budgets(_guarded(text))[1])[0]


def _guarded(text: str) -> str:
    """A quoted title becomes one word, in which no pattern finds a limit."""
    text = re.sub(r"\bno\. ?(?=\d)", "#", bounded(text), flags=re.IGNORECASE)
    return re.sub(r'["“]([^"”\n]{1,100})["”]', lambda quoted: re.sub(r"[\s,.;:]+", "_", quoted[1]), text)


@lru_cache(maxsize=1_024)
def _after(before: Wishes, said: str, today: date) -> Wishes:
    if before.most_for_one is not None and (amount := _AMOUNT_ALONE.fullmatch(_CONCEDING.sub(" ", said).strip(" .,!"))):
        said = f"under {amount[0]}{' each' if before.budget is None else ''}"
    budgets, text = take_budgets(said)
    deadline, text = take_deadline(text, today)
    rest = _ANY_BUDGET.sub(",", _ANY_DAY.sub(",", text))
    if not budgets and _ANY_BUDGET.search(text):
        before = replace(before, budget=None, budget_each=None)
    stances, rest = take_stances(rest)
    budget, each = (least(*(one.amount for one in budgets if one.each == each)) for each in (False, True))
    named = {
        topic: [one.words for one in stances if one.topic == topic] for topic in ("avoids", "diet", "likes", "dislikes")
    }
    allowed = [term_set(one.words) for one in stances if one.topic == "allows"]

    def still(limits: tuple[str, ...]) -> list[str]:
        return [words for words in limits if term_set(words) not in allowed]

    needs = _needs(_CHEAP.sub("", _TOGETHER.sub(",", _LAST.sub("", _USUAL.sub("", rest)))))
    # "Skip the lamp" gives up a need, and does not exclude everything that mentions one.
    dropped = [words for words in named["avoids"] if any(term_set(words) <= term_set(n.words) for n in before.needs)]
    kept = [need for need in before.needs if not any(term_set(words) <= term_set(need.words) for words in dropped)]
    adds = re.search(r"\b(?:also|too|as well|add)\b", said, re.IGNORECASE) or not needs or dropped
    shares_a_limit = _ANOTHER_THING.search(rest) and (budget is not None or any(need.quantity > 1 for need in needs))
    return Wishes(
        needs=tuple(dict.fromkeys([*(kept if adds else ()), *needs]))[:MOST_NEEDS],
        likes=joined(before.likes, named["likes"]),
        dislikes=joined(before.dislikes, named["dislikes"]),
        cheap=before.cheap or bool(_CHEAP.search(rest)),
        together=before.together
        or bool(_TOGETHER.search(rest) or (shares_a_limit and len(needs) > 1))
        or any(one.total for one in budgets),
        habit="last" if _LAST.search(rest) else "usual" if _USUAL.search(rest) else None if needs else before.habit,
        habit_is_all=bool(_ALL_OF_A_HABIT.search(rest)),
        budget=before.budget if budget is None else budget,
        budget_each=before.budget_each if each is None else each,
        exclusions=joined(still(before.exclusions), [words for words in named["avoids"] if words not in dropped]),
        diets=joined(still(before.diets), named["diet"]),
        deadline=deadline or (None if _ANY_DAY.search(text) else before.deadline),
    )


def _needs(text: str) -> list[Need]:
    needs = []
    for part in _BETWEEN.split(_PLACING.sub(",", text)):
        words = _ASKING.sub("", part.strip()).strip()
        counted = _COUNTED.match(words)
        words = (words[counted.end() :] if counted else words).replace("_", " ").removesuffix(" with")
        if term_set(words) and not _NO_NEED.match(words):
            count = folded(counted[1]) if counted else "1"
            needs.append(Need(" ".join(words.split())[:200], max(1, COUNTS.get(count) or int(count))))
    return needs
