"""A sentence on why a step is recommended: written, checked, revised once, else replaced by the plain reasons."""

import re
import unicodedata
from collections.abc import Sequence

from rsta.config.principal import Explanations
from rsta.core.inventory import Candidate
from rsta.core.text.words import spoken, term_set
from rsta.core.values import JsonObject, compact, shorten
from rsta.principal.llm import ChatStages
from rsta.principal.reranker import or_plainly

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w-]+")
_CLAIMS = term_set(
    "best cheapest cheaper lowest fastest top popular bestseller rated free discount sale deal save guaranteed "
    "warranty safe healthy organic vegan vegetarian stock limited exclusive refundable perfect approved verified"
)
_OPENINGS = {
    "act": "I suggest {}",
    "verify": "I suggest a check first, {}",
    "ask": "I need to ask you first",
    "escalate": "{} needs approval first",
    "sandbox": "I suggest a dry run of {}",
    "defer": "{} has to wait",
    "abstain": "I cannot do this",
    "finish": "I think that this is done",
}
_TO_THE_PRINCIPAL = (
    (r"^Matches the request: ", "it matches your words "),
    (r"^Matches earlier words: ", "it matches your earlier words "),
    (r"^Close in meaning to the request", "it is close to what you asked for"),
    (r"^Like (.*), taken before", r"it is like \1, which you took before"),
    (r"^Preferred: ", "you prefer "),
    (r"^One of the usuals", "it is one of your usuals"),
    (r"^(Labelled|The cheapest|As last time)", lambda found: f"it is {found[1].lower()}"),
    (r"^No value yet for (.*)", lambda found: f"I do not know the {found[1].replace('_', ' ')} yet"),
    (r"^For when (.*)", r"\1"),
    (r"^Can catch ", "it can catch "),
    (r"\b[Tt]he principal's\b", "your"),
    (r"\bthis principal\b", "you"),
)


def facts_of(step: Candidate, item: JsonObject) -> JsonObject:
    """`item` is the public part of the step's. Only what an agent may see is here."""
    public = step.public("").model_dump(mode="json", exclude={"id", "explanation", "approval_id"}, exclude_none=True)
    return public | (
        {"item": {name: value for name, value in item.items() if len(compact(value)) < 300}} if item else {}
    )


def faults_in(sentence: str, facts: JsonObject, policy: Explanations) -> list[str]:
    """What is wrong with an explanation: where it breaks the policy, or says what the facts do not."""
    stated = compact(facts)
    known, numbers = term_set(stated), {_number(one) for one in _NUMBER.findall(stated)}
    unfounded = [one for one in _NUMBER.findall(sentence) if _number(one) not in numbers]
    unfounded += [name for name in _NAME.findall(sentence) if not term_set(name) <= known]
    unfounded += [word for word in re.findall(r"\w+", sentence) if term_set(word) & _CLAIMS - known]
    return [*_against(sentence, policy), *(f'The facts do not have "{words}".' for words in dict.fromkeys(unfounded))]


def _against(sentence: str, policy: Explanations) -> list[str]:
    banned = [
        f'Do not say "{words}".' for words in policy.banned or () if f" {_folded(words)} " in f" {_folded(sentence)} "
    ]
    return banned + ([] if 0 < len(sentence) <= policy.length else [f"Write 1 to {policy.length} characters."])


def _folded(text: str) -> str:
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return " ".join(re.findall(r"\w+|[%$€£!]", visible.casefold()))


def _number(text: str) -> str:
    text = re.sub(r",(?=\d{3}\b)", "", text)
    return text.rstrip("0").rstrip(".") if text.count(".") == 1 else text


def explain(facts: JsonObject, policy: Explanations, chat_stages: ChatStages | None, warnings: list[str]) -> str | None:
    """None if even the plain reasons break the policy."""
    if chat_stages:
        with or_plainly(warnings):
            return _by_a_model(facts, policy, chat_stages) or _plain_reasons(facts, policy)
    subject = _subject(facts)
    reasons = [
        _addressed(reason)
        for reason in facts["reasons"]
        if not reason.startswith(subject[:40]) or facts["mode"] != "act"
    ]
    if not faults_in(draft := _sentence(facts["mode"], subject, reasons[:2]), facts, policy):
        return draft
    sound = [one for one in reasons if not faults_in(_sentence(facts["mode"], "this", [one]), facts, policy)]
    revised = _sentence(facts["mode"], "this", sound[:1])
    return revised if sound and not faults_in(revised, facts, policy) else _plain_reasons(facts, policy)


def _by_a_model(facts: JsonObject, policy: Explanations, chat_stages: ChatStages) -> str | None:
    sentence, rules = "", {"most_characters": policy.length, "never_say": policy.banned or []}
    faults: list[str] = []
    for _ in range(2):
        sentence = chat_stages.write(facts, rules, sentence, faults)
        faults = faults_in(sentence, facts, policy)
        if not (
            faults := faults or [f"Unsupported: {claim}" for claim in chat_stages.unsupported(sentence, facts)[:5]]
        ):
            return sentence
    return None


def _plain_reasons(facts: JsonObject, policy: Explanations) -> str | None:
    text = ""
    for reason in facts["reasons"]:
        longer = f"{text} {reason.rstrip('.')}.".strip()
        text = text if _against(longer, policy) else longer
    return text or None


def _subject(facts: JsonObject) -> str:
    if facts["kind"] in ("bundle", "fragment"):
        return str(facts["reasons"][0]) if facts["kind"] == "bundle" else "your usual steps"
    if facts["kind"] == "item":
        return shorten(str(facts.get("item", {}).get("title") or facts.get("object") or "this"), 60)
    return f'"{spoken(str(facts.get("object") or "this").rpartition(".")[2])}"'


def _addressed(reason: str) -> str:
    for pattern, replacement in _TO_THE_PRINCIPAL:
        reason = re.sub(pattern, replacement, reason)
    return (reason[0].lower() + reason[1:] if re.match(r"(?:A|[A-Z][a-z]+),? ", reason) else reason).rstrip(".")


def _sentence(mode: str, subject: str, reasons: Sequence[str]) -> str:
    opening = _OPENINGS[mode].format(subject)
    return f"{opening[0].upper()}{opening[1:]}{': ' if reasons else ''}{', and '.join(reasons)}."
