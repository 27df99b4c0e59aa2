"""Guesses what an unannotated tool does from its wording.

A write taken for a read would run unchecked, while the opposite costs one needless check. So a tool reads only if its
name or description says so, and nothing in its name, description or parameters says otherwise.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from rsta.candidates import verbs
from rsta.core.tools import Effect

_Verdict: TypeAlias = Literal["reads", "leans read", "silent", "leans write", "writes"]

_MAX_NAME = 300
_MAX_DESCRIPTION = 700
_NAME_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[&+]")
# An identifier stays one token, so that naming another tool is not taken for doing what it does.
_TOKEN = re.compile(r"[a-z][a-z_']*|[,&/]|[.:;!?](?=\s)|[\n\]]")
_ARGUMENTS = re.compile(r"\n\s*(?:args|arguments|parameters|params|returns|examples?):")
_STOPS = frozenset(".:;!?\n]")
_AND = frozenset(("and", "or", "then", "&", "+"))
_JOINS = _AND | {",", "/"}
_ALSO = frozenset(("also", "will", "optionally", "automatically", "may", "permanently"))
_DENIALS = frozenset(("not", "no", "never", "without", "cannot", "can't", "doesn't", "won't", "don't", "nor"))
_ANY_WRITE = verbs.WRITES | verbs.NOUNS_THAT_WRITE
_ANY_VERB = _ANY_WRITE | verbs.READS | verbs.YIELDS
_PHRASAL = frozenset(f"{verb} {end}" for verb in ("check", "log", "sign", "clock") for end in ("in", "out", "off"))

_READ_ONLY = re.compile(r"(?<!not )\bread[- _]?only\b|\bselect (?:sql )?(?:quer|statement)|\bonly select\b")
_IRREVERSIBLE = re.compile(r"irreversibl|(?:cannot|can't|can not) be (?:undone|reversed)|permanently|\boverwrit")
_DONE_TO = re.compile(
    r"\b(?:will be|is then|are then|is also|are also|gets?) (?:\w+ly )?(?:deleted|removed|saved|"
    r"created|marked|cleared|written|sent|downloaded|charged)\b|\b(?:saved|written) to\b"
)
_SIDE_PARAMETER = re.compile(
    r"(?:^| )(?:out(?:put)?|save|download|export|dest(?:ination)?) ?(?:file|path|dir|folder)"
    r"|^(?:auto |should )?(?:save|overwrite|delete|remove|clear|reset|mark|persist|consume|ack)(?: |$)"
    r"|^(?:auto create|create if|create missing|create$|dry ?run|confirm$)"
)
_SWITCHES = frozenset(("action", "operation", "op", "method", "subcommand"))

_CHINESE_VERB = re.compile("|".join(sorted(verbs.CHINESE_READS | verbs.CHINESE_WRITES)))
_CHINESE_ALSO = re.compile(
    f"(?:并且?|並|然后|同时|后|再|自动|和|或者?|及|、|，|将.{{0,12}}?|会)({'|'.join(sorted(verbs.CHINESE_WRITES))})"
    "(?!时间|日期|者|人|状态|记录|量|数|的)"
)


def _forms(verb: str) -> tuple[str, ...]:
    third = verb[:-1] + "ies" if re.search("[^aeiou]y$", verb) else verb + "es" * verb.endswith(("s", "h", "x", "o"))
    return third if third != verb else verb + "s", verb.removesuffix("e") + "ing", verb + verb[-1] + "ing"


_BASE = {form: verb for verb in sorted(_ANY_VERB) for form in _forms(verb)} | {verb: verb for verb in _ANY_VERB}
_WRITE_FORMS = frozenset(form for form, verb in _BASE.items() if verb in _ANY_WRITE)
_SIDE_FORMS = frozenset(form for form, verb in _BASE.items() if verb in verbs.SIDE_EFFECTS)


def infer_effect(name: str, description: str, parameters: Sequence[str] = ()) -> Effect:
    """Whether the tool reads, writes, or does something irreversible. Doubt means write."""
    wording = _Wording(name, description)
    if wording.reads(parameters):
        return "read"
    return "destructive" if wording.destroys() else "write"


def plainly_writes(name: str, description: str) -> bool:
    """Whether the wording states a write, as opposed to leaving room for one."""
    wording = _Wording(name, description)
    if wording.told == "writes":
        return wording.lead in verbs.WRITES or wording.named in ("writes", "leans write")
    return wording.named == "writes" and wording.told != "reads"


def is_irreversible(name: str, description: str) -> bool:
    """For a tool that is known to write."""
    return _Wording(name, description).destroys()


class _Wording:
    """What a tool's name and its description each say."""

    def __init__(self, name: str, description: str) -> None:
        self.words = _name_words(name)
        self.text = description[:_MAX_DESCRIPTION].lower()
        self.tokens: list[str] = _TOKEN.findall(_ARGUMENTS.split(self.text, 1)[0])
        self.sentence = _main_sentence(self.tokens)
        self.lead = _BASE.get(self.sentence[0], "") if self.sentence else ""
        self.topic = {*self.words, *self.sentence[:8]}
        self.acts: list[str] = []
        """The writing verbs that were found in a verb's place."""
        self.named = self._read_name()
        self.told = self._read_sentence()
        if not (name.isascii() and self.text.isascii()):
            self._read_chinese(f"{name[:_MAX_NAME]} {self.text}")

    def reads(self, parameters: Sequence[str]) -> bool:
        kinds = {_parameter_kind(parameter) for parameter in parameters}
        if "side effect" in kinds or self._has_side_effect():
            return False
        if self._runs_programs(kinds):
            return self._is_read_only()
        if "switch" in kinds and (self.named != "reads" or not _SIDE_FORMS.isdisjoint(_TOKEN.findall(self.text))):
            return False
        if "writes" in (self.named, self.told):
            return False
        if self.named == "leans write":
            return self.told == "reads"
        return self.named == "reads" or (self.told != "leans write" and (self.named, self.told) != ("silent", "silent"))

    def destroys(self) -> bool:
        if not verbs.DESTROYS.isdisjoint(self.acts) or not verbs.CHINESE_DESTROYS.isdisjoint(self.acts):
            return True
        if self.lead in verbs.MAKES and _commits(self.sentence[1:6]):
            return True
        if not verbs.MAKES.isdisjoint(self.words) and _commits([w for w in self.words if w not in verbs.MAKES]):
            return True
        return bool(_IRREVERSIBLE.search(self.text))

    def _verb_reads(self, verb: str) -> bool:
        if verb in verbs.READS:
            return self.topic.isdisjoint(verbs.HARMFUL_WITH.get(verb, ()))
        if verb in verbs.HARMLESS_WITH:
            return not self.topic.isdisjoint(verbs.HARMLESS_WITH[verb]) and (verb != "add" or len(self.words) < 3)
        return False

    def _read_name(self) -> _Verdict:
        words = self.words
        verdict: _Verdict = "silent"
        head = ""
        for at, word in enumerate(words):
            if word not in _ANY_VERB:
                continue
            last, before = at == len(words) - 1, words[at - 1] if at else ""
            if not last and f"{word} {words[at + 1]}" in _PHRASAL and head not in verbs.FETCHES:
                verdict = "writes"
            elif self._verb_reads(word):
                # After a word that may be a verb, only get and its like cannot be that verb's object.
                if verdict == "silent" or (verdict == "leans write" and not head and word in verbs.FETCHES - {"read"}):
                    verdict = "reads" if verdict == "silent" else "leans read"
                head = head or word
            elif word not in _ANY_WRITE:
                continue
            elif before in _AND:
                self.acts.append(word)
                plain = word in verbs.WRITES or words[at - 2] == head
                verdict = "writes" if plain or verdict == "writes" else "leans write"
            elif not head:
                plain = word in verbs.WRITES and (word not in verbs.NOUNS_THAT_WRITE or at == 0 or last)
                if not self.acts or (plain and verdict != "writes") or word in verbs.NEVER_NOUNS_DESTROY:
                    self.acts = [word]
                verdict = "writes" if plain or verdict == "writes" else "leans write"
            elif word in verbs.WRITES and verdict != "writes":
                if head not in verbs.FETCHES or word not in verbs.NOUNS_THAT_WRITE:
                    self.acts.append(word)
                    verdict = "leans write"
        if verdict == "silent" and words:
            if _BASE.get(words[0]) in verbs.WRITES and _BASE[words[0]] not in verbs.NOUNS_THAT_WRITE:
                self.acts.append(_BASE[words[0]])
                return "leans write"
            if words[-1] in verbs.READ_NOUNS or words[0] in ("is", "has"):
                return "leans read"
        return verdict

    def _read_sentence(self) -> _Verdict:
        sentence, lead = self.sentence, self.lead
        if not sentence:
            return "silent"
        reading = self._verb_reads(lead) and not (
            " ".join([lead, *sentence[1:2]]) in _PHRASAL and self.named != "reads"
        )
        found = [lead] if lead and not reading and lead not in verbs.YIELDS else []
        doubt = False
        for at, word in enumerate(sentence):
            if not at or word not in _WRITE_FORMS or self._verb_reads(verb := _BASE[word]):
                continue
            joined = sentence[at - 1] in _JOINS or sentence[at - 1] in _ALSO
            if joined and _is_verb_here(sentence, at) and _DENIALS.isdisjoint(sentence[:at]):
                found.append(verb)
            doubt = doubt or verb in verbs.WRITES
        if found:
            # "Order details for a customer" opens with a noun.
            if (
                found == [lead]
                and lead not in verbs.WRITES
                and self.named == "reads"
                and not _is_verb_here(sentence, 0)
            ):
                return "silent"
            self.acts += found
            return "writes"
        if reading:
            return "reads"
        if doubt:
            return "leans write"
        informs = lead in verbs.YIELDS or not verbs.READ_NOUNS.isdisjoint(sentence[:3])
        if lead in verbs.YIELDS and lead not in self.words and self.named != "silent" and sentence[0] != lead:
            return "reads"
        return "leans read" if informs and (lead or not sentence[0].endswith("s")) else "silent"

    def _read_chinese(self, text: str) -> None:
        if first := _CHINESE_VERB.search(text):
            found = _CHINESE_ALSO.findall(text.partition("。")[0])
            found += [first[0]] if first[0] in verbs.CHINESE_WRITES else []
            self.acts += found
            if found:
                self.told = "writes"
            elif self.told != "writes":
                self.told = "reads"

    def _has_side_effect(self) -> bool:
        """Later sentences mostly advise the agent, in the imperative; what the tool does is in the third person."""
        tokens = self.tokens
        if not _SIDE_FORMS.isdisjoint(tokens):
            for at, word in enumerate(tokens):
                if at and word in _SIDE_FORMS and _DENIALS.isdisjoint(tokens[max(0, at - 4) : at]):
                    before = tokens[at - 1]
                    states = word.endswith("s") and (before in _STOPS or before in ("and", ",", "it", "this", "then"))
                    if before in _ALSO or (states and _is_verb_here(tokens, at)):
                        self.acts.append(_BASE[word])
                        return True
        return bool(_DONE_TO.search(self.text)) and self.told != "writes" and " before " not in self.text

    def _runs_programs(self, kinds: set[str]) -> bool:
        if "program" in kinds or {"switch", "address"} <= kinds:
            return not (self.named == "reads" and self.told == "reads" and verbs.RUNS.isdisjoint(self.topic))
        if verbs.RUNS.isdisjoint(self.words) and self.lead not in verbs.RUNS:
            return False
        if not verbs.FETCHES.isdisjoint(self.words) and self.lead not in verbs.RUNS:
            return False
        if self.words[-1:] == ["query"] and (self.told != "reads" or not self.topic.isdisjoint(("database", "db"))):
            return True
        return not verbs.PROGRAMS.isdisjoint(self.topic) or (self.lead in verbs.RUNS and "query" in self.sentence[1:6])

    def _is_read_only(self) -> bool:
        if any(act not in verbs.RUNS and act != "select" for act in self.acts):
            return False
        if not _READ_ONLY.search(f"{' '.join(self.words)} {self.text}") and self.words[-2:] != ["read", "query"]:
            return False
        # "Read-only unless writes are enabled" promises nothing.
        tokens = _TOKEN.findall(self.text)
        return not any(
            word in ("unless", "default", "otherwise")
            or (word in _SIDE_FORMS and _BASE[word] != "execute" and _DENIALS.isdisjoint(tokens[max(0, at - 8) : at]))
            for at, word in enumerate(tokens)
        )


def _name_words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORD.findall(name[:_MAX_NAME])]


def _main_sentence(tokens: list[str]) -> list[str]:
    """From the description's own verb to the end of that sentence, passing over labels and boilerplate."""
    first: list[str] = []
    start = 0
    for _ in range(4):
        end = start
        while end < len(tokens) and (tokens[end] not in _STOPS or (tokens[end] == "\n" and end - start > 8)):
            end += 1
        sentence, label = tokens[start:end], tokens[end : end + 1] in ([":"], ["]"]) and end - start < 4
        start = end + 1
        for at, word in enumerate(sentence):
            # "Use this to" and "Call this when" are addressed to the agent.
            if word in verbs.FILLERS or word.endswith("ly") and word not in _BASE:
                continue
            verb = _BASE.get(word)
            if verb and not (label and verb not in verbs.WRITES) and not (first and verb in verbs.YIELDS):
                return sentence[at:]
            if not label:
                first = first or sentence[at:]
            break
        if start >= len(tokens) or not _WRITE_FORMS.isdisjoint(first[:1]):
            break
        for at in range(1, len(sentence)):
            if sentence[at - 1] in ("to", "that", "for", "can") and _BASE.get(sentence[at]) in _PLAIN_VERBS:
                return sentence[at:]
    return first


_PLAIN_VERBS = verbs.WRITES | verbs.FETCHES | {"search", "list", "query"}


def _is_verb_here(tokens: list[str], at: int) -> bool:
    """Tells "and updates the file" from "news and updates"."""
    word, after = tokens[at], tokens[at + 1] if at + 1 < len(tokens) else "."
    if after in ("a", "an", "the", "it", "them", "all", "any", "each", "its", "their", "this", "one", "new"):
        return True
    verb = _BASE[word]
    if verb not in verbs.WRITES:
        return at > 1 and _BASE.get(tokens[at - 2]) in verbs.READS and after not in _JOINS | _STOPS and word == verb
    if verb in verbs.NOUNS_THAT_WRITE or verb in verbs.HARMLESS_WITH:
        return (at > 1 and tokens[at - 2] in _BASE and tokens[at - 2] not in _WRITE_FORMS) or after in ("to", "as")
    return not word.endswith("ing") or verb in verbs.SIDE_EFFECTS


def _commits(words: list[str]) -> bool:
    """Tells "a payment for an order" from "a payment method"."""
    for at, word in enumerate(words):
        if word in ("for", "to", "from", "in", "on", "with", "of", "by"):
            return at > 0 and words[at - 1] in verbs.COMMITMENTS
    return bool(words) and words[-1] in verbs.COMMITMENTS


@lru_cache(maxsize=8_192)
def _parameter_kind(parameter: str) -> str:
    words = _name_words(parameter)
    if _SIDE_PARAMETER.search(" ".join(words)):
        return "side effect"
    if words and (words[-1] in verbs.PROGRAMS or words[0] in ("sql", "cypher")):
        return "program"
    if " ".join(words).removeprefix("http ") in _SWITCHES:
        return "switch"
    return "address" if words in (["url"], ["endpoint"]) else ""
