"""Guesses what an unannotated tool does from its wording.

A write taken for a read would run unchecked, while the opposite costs one needless check. So a tool reads only if its
name or description says so, and nothing in its name, description or parameters says otherwise. Word lists decide
that, because a learned model took more writes for reads. Whether a write can be taken back is learned.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Literal, TypeAlias

from rsta.core.tools import Effect
from rsta.sources.tools import verbs
from rsta.sources.tools.irreversible import is_irreversible
from rsta.sources.tools.verbs import BASE

_Verdict: TypeAlias = Literal["reads", "leans read", "silent", "leans write", "writes"]
_Kind: TypeAlias = Literal["side effect", "program", "switch", "address", "query", "plain"]

_MAX_NAME = 300
_MAX_DESCRIPTION = 800
_MAX_SENTENCES = 4
_NAME_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[&+]")
# Before a whole name such as get_user, the server's own name says nothing, whatever verbs it holds.
_SERVER = re.compile(r"\A.*(?:\.|__)(?=(?:get|list|search|describe)[-_A-Z])")
_DASHED_LABEL = re.compile(r"\A(\w+(?: \w+)?) [-|–—] ")
# An identifier stays one token, so that naming another tool is not taken for doing what it does.
_TOKEN = re.compile(r"[a-z][a-z_']*|[,&/]|[.:;!?](?=\s)|[\n\]]")
_RESTATED = re.compile(
    r"\A(?:execute|run|call|invoke)s? the (?:\w+ ){0,4}`?(\w+)`? (?:operation|action|method|endpoint|api)\b", re.I
)
_ARGUMENTS = re.compile(r"\n[^\S\n]*(?:args|arguments|parameters|params|returns|examples?):")
_STOPS = frozenset(".:;!?\n]")
_AND = frozenset(("and", "or", "then", "&", "+"))
_JOINS = _AND | {",", "/"}

_READ_ONLY = re.compile(r"(?<!not )\bread[- _]?only\b|\bselect (?:sql )?(?:quer|statement)|\bonly select\b")
_DONE_TO = re.compile(
    r" (?:(?:will be|is|are) (?:then|also|automatically)|will be) (?:deleted|removed|saved|created|marked|cleared|sent)"
    r"| (?:is|are|be) (?:(?:saved|written|downloaded) (?:to|in)|marked as|(?:deleted|removed|cleared) (?:after|once))"
    r"| to (?:disk|(?:a |the )?local (?:file|folder|directory|path|disk))"
)
_SUMS = re.compile(r"adds? (?:two |up )?(?:numbers|integers)\b")
_LOG_IN = re.compile(r"(?:access|auth|oauth|refresh|session|bearer) token$")
_SIDE_PARAMETER = re.compile(
    r"(?:^| )(?:out(?:put)?|save|download|export|dest(?:ination)?) ?(?:file|path|dir|folder)"
    r"|^(?:auto |should )?(?:save|overwrite|delete|clear|reset|mark|persist|consume|ack|fix)(?: |$)"
    r"|^(?:auto create|create if|create missing|dry ?run|(?:create|remove|write|confirm)$)"
)
_CHINESE_VERB = re.compile("|".join(sorted(verbs.CHINESE_READS | verbs.CHINESE_WRITES)))
_CHINESE_ALSO = re.compile(
    f"(?:并且?|並|然后|同时|后|再|自动|和|与|或者?|及|、|，|将.{{0,12}}?|会)({'|'.join(sorted(verbs.CHINESE_WRITES))})"
    "(?!时间|日期|者|人|状态|量|的)"
)


def infer_effect(name: str, description: str, parameters: Sequence[str] = ()) -> Effect:
    """Whether the tool reads, writes, or does something irreversible. Doubt means write."""
    description = _without_boilerplate(name, description)
    if _Wording(name, description).reads({_parameter_kind(parameter) for parameter in parameters}):
        return "read"
    return "destructive" if is_irreversible(name, description) else "write"


def plainly_writes(name: str, description: str) -> bool:
    """Whether the wording states a change to the service, as opposed to leaving room for one."""
    wording = _Wording(name, _without_boilerplate(name, description))
    if verbs.DELIVERS.issuperset(wording.acts):
        return False
    if wording.told == "writes":
        # "Transfers of an account" opens with a noun.
        noun = wording.tokens[:1] == wording.sentence[:1] != [] and not _is_verb(wording.sentence, 0)
        sure = wording.acts[-1] in verbs.WRITES or not (noun or wording.named == "reads")
        return sure and wording.lead not in verbs.DELIVERS
    return wording.named == "writes" and wording.told not in ("reads", "leans read")


def _without_boilerplate(name: str, description: str) -> str:
    """A generated "Execute the `list_queues` operation" says no more than the name does."""
    if not (found := _RESTATED.match(description)):
        return description
    words = _name_words(found[1])
    is_own = len(words) > 1 and _name_words(name)[-len(words) :] == words
    return " ".join(words).capitalize() + description[found.end() :] if is_own else description


class _Wording:
    """What a tool's name and its description each say."""

    def __init__(self, name: str, description: str) -> None:
        self.words = _name_words(_SERVER.sub("", name[:_MAX_NAME]))
        self.text = _DASHED_LABEL.sub(r"\1: ", description[:_MAX_DESCRIPTION].lower().replace("’", "'"))
        self.tokens: list[str] = _TOKEN.findall(_ARGUMENTS.split(self.text, 1)[0])
        self.sentence = _main_sentence(self.tokens, self.words)
        self.lead = BASE.get(self.sentence[0], "") if self.sentence else ""
        self.topic = {*self.words, *takewhile(lambda word: word not in ("by", "with"), self.sentence[:7])}
        self.acts: list[str] = []
        """The writing verbs that were found in a verb's place."""
        self.named = self._judge_name()
        self.told = self._judge_sentence()
        if not (name.isascii() and self.text.isascii()):
            self._judge_chinese(f"{name[:_MAX_NAME]} {self.text}")

    def reads(self, kinds: set[_Kind]) -> bool:
        if "side effect" in kinds or {"switch", "address"} <= kinds or _LOG_IN.search(" ".join(self.words)):
            return False
        if self._runs_programs(kinds):
            return self._promises_to_read()
        if "writes" in (self.named, self.told) or self._has_side_effect():
            return False
        if "switch" in kinds and not self._has_only_reading_cases():
            return False
        if self.named == "reads" or self.told == "reads":
            return True
        if "leans write" in (self.named, self.told):
            return False
        # A description that opens with an unknown word may open with an unknown verb.
        return self.told == "leans read" or (self.named == "leans read" and set(self.sentence[:1]) <= set(self.words))

    def _verb_reads(self, verb: str) -> bool:
        if verb in verbs.READS:
            return self.topic.isdisjoint(verbs.HARMFUL_WITH.get(verb, ()))
        if verb == "add":
            return bool(_SUMS.match(" ".join(self.sentence[:3] or self.words)))
        if verb == "convert" and self.words[-2:] in (["to", "markdown"], ["to", "text"], ["to", "json"]):
            return True
        return verb in verbs.HARMLESS_WITH and not self.topic.isdisjoint(verbs.HARMLESS_WITH[verb])

    def _judge_name(self) -> _Verdict:
        words = self.words
        head = ""  # the first verb that reads
        plain = False
        for at, word in enumerate(words):
            if BASE.get(word) != word:
                continue
            before = words[at - 1] if at else ""
            if " ".join(words[at : at + 2]) in verbs.PHRASAL_WRITES and head not in verbs.FETCHES:
                self.acts.append(word)
                plain = True
            elif self._verb_reads(word):
                head = head or word
            elif before in _AND:
                self.acts.append(word)
                plain = plain or word in verbs.WRITES or words[at - 2] == head
            elif not head:
                is_plain = word in verbs.WRITES and (word not in verbs.WRITING_NOUNS or at in (0, len(words) - 1))
                if not self.acts or (is_plain and not plain) or word in verbs.PLAIN_DESTROYS:
                    self.acts = [word]
                plain = plain or is_plain
            elif _acts_after(head, before, word, last=at == len(words) - 1):
                self.acts.append(word)
        if plain:
            return "writes"
        # Since get is never an object, what stands before it in order_get is a noun.
        follows = bool(head and self.acts) and words.index(head) > words.index(self.acts[-1])
        if head and (not self.acts or (follows and head in ("get", "describe", "retrieve") and _AND.isdisjoint(words))):
            return "reads"
        if self.acts or (words and BASE.get(words[0]) in verbs.PLAIN_WRITES):
            self.acts = self.acts or [BASE[words[0]]]
            return "leans write"
        return "leans read" if words and (words[-1] in verbs.READ_NOUNS or words[0] in ("is", "has")) else "silent"

    def _judge_sentence(self) -> _Verdict:
        sentence, lead = self.sentence, self.lead
        if not sentence:
            return "silent"
        phrasal = self.named != "reads" and " ".join([lead, *sentence[1:2]]) in verbs.PHRASAL_WRITES
        reading = self._verb_reads(lead) and not phrasal
        # "Return an item" is what return_item does; "returns an item" is what any tool may do.
        yielding = lead in verbs.YIELDS and (sentence[0] != lead or all(BASE.get(word) != lead for word in self.words))
        # "Order details for a customer" opens with a noun.
        noun = self.named == "reads" and lead not in verbs.WRITES and not _is_verb(sentence, 0)
        found = [lead] if lead and not (reading or yielding or noun) else []
        doubt = False
        for at, word in enumerate(sentence):
            if (
                at
                and word in verbs.WRITE_FORMS
                and BASE[word] not in verbs.RESHAPES
                and not self._verb_reads(BASE[word])
            ):
                joined = sentence[at - 1] in _JOINS or sentence[at - 1] in verbs.ALSO
                means = sentence[at - 1] == "by" and word in ("running", "executing") and self.named != "reads"
                if (means or (joined and _is_verb(sentence, at))) and not _is_denied(sentence, at):
                    found.append(BASE[word])
                doubt = doubt or BASE[word] in verbs.PLAIN_WRITES
        self.acts += found
        if found or reading:
            return "writes" if found else "reads"
        if doubt:
            return "leans write"
        informs = yielding and (lead == "return" or not verbs.INFORMATION.isdisjoint(sentence[1:6]))
        return "leans read" if informs or sentence[0] in verbs.READ_NOUNS else "silent"

    def _judge_chinese(self, text: str) -> None:
        if first := _CHINESE_VERB.search(text):
            found = _CHINESE_ALSO.findall(text) + [first[0]] * (first[0] in verbs.CHINESE_WRITES)
            self.acts += found
            self.told = "writes" if found or self.told == "writes" else "reads"

    def _has_side_effect(self) -> bool:
        """Later sentences mostly advise the agent, in the imperative; what the tool does is in the third person."""
        tokens = self.tokens
        for at, word in enumerate(tokens) if not verbs.SIDE_FORMS.isdisjoint(tokens) else ():
            if at and word in verbs.SIDE_FORMS and not _is_denied(tokens, at):
                before = tokens[at - 1]
                states = word.endswith("s") and (
                    before in _STOPS or before in _JOINS or before in ("it", "this", "tool")
                )
                if before in verbs.ALSO or (states and _is_verb(tokens, at)):
                    self.acts.append(BASE[word])
                    return True
        return bool(_DONE_TO.search(self.text))

    def _has_only_reading_cases(self) -> bool:
        """For a tool with an `action` parameter, whose description may well open with the one case that reads."""
        says_so = self.named == "reads" or not verbs.FETCHES.isdisjoint(self.words)
        return says_so and verbs.SIDE_FORMS.isdisjoint(_TOKEN.findall(self.text))

    def _runs_programs(self, kinds: set[_Kind]) -> bool:
        """Whether the caller supplies SQL, a command or code, so that the effect is whatever that does."""
        runs = self.lead in verbs.RUNS
        if "program" in kinds:
            return runs or self.named != "reads" or self.told != "reads" or "query" in self.words
        if not runs and (verbs.RUNS.isdisjoint(self.words) or self.words[0] in verbs.LOOKS_UP):
            return False
        if not verbs.PROGRAMS.isdisjoint([*self.words, *self.sentence]):
            return runs or self.told != "reads" or self.words[-1:] == ["query"]
        if not verbs.DATABASES.isdisjoint(self.topic):
            return "query" in kinds or self.told != "reads"
        return self.words[-1:] == ["query"] and self.told != "reads"

    def _promises_to_read(self) -> bool:
        if not verbs.RUNS.issuperset(act for act in self.acts if act != "select"):
            return False
        if not _READ_ONLY.search(f"{' '.join(self.words)} {self.text}") and self.words[-2:] != ["read", "query"]:
            return False
        # "Read-only unless writes are enabled" promises nothing.
        tokens = _TOKEN.findall(self.text)
        return not any(
            word in ("unless", "otherwise", "both")
            or (word == "default" and tokens[at - 1] == "by")
            or (BASE.get(word) in verbs.CHANGES_DATA and not _is_denied(tokens, at, 8))
            for at, word in enumerate(tokens)
        )


def _name_words(name: str) -> list[str]:
    return [word.lower() for word in _NAME_WORD.findall(name[:_MAX_NAME])]


def _acts_after(head: str, before: str, word: str, *, last: bool) -> bool:
    """Whether a word after a reading verb may be a verb too: find_replace and list_add, but not get_ban."""
    if last and head not in verbs.FETCHES:
        return word in verbs.WRITES or word in ("run", "switch", "open", "close", "push", "reset", "clear", "drop")
    adjoins = before == head and head != "get"
    return word in verbs.PLAIN_WRITES and (adjoins or word in verbs.SIDE_FORMS or word in verbs.PLAIN_DESTROYS)


def _main_sentence(tokens: list[str], name: list[str]) -> list[str]:
    """From the description's own verb to the end of that sentence, passing over labels and boilerplate."""
    fallback: list[str] = []
    start, labelled, settled = 0, False, False
    for _ in range(_MAX_SENTENCES):
        end = start
        # A line break ends a heading, but not a long sentence that was wrapped.
        while end < len(tokens) and (tokens[end] not in _STOPS or (tokens[end] == "\n" and end - start > 8)):
            end += 1
        sentence = [token for token in tokens[start:end] if token != "\n"]
        is_label = tokens[end : end + 1] in ([":"], ["]"]) and len(sentence) < 4
        rest = sentence[next((at for at, word in enumerate(sentence) if not _is_filler(word)), len(sentence)) :]
        verb = BASE.get(rest[0]) if rest else None
        if verb and is_label and not settled and verb in verbs.WRITES:
            return rest
        if rest and not is_label:
            if verb and (not fallback or ((labelled or not settled) and verb not in verbs.YIELDS)):
                return rest
            if not settled:
                purpose = _purpose(sentence, name)
                fallback = purpose or fallback or rest
                # What follows a sentence that said something is advice, such as "Check the result later".
                settled = bool(purpose) or (rest == sentence and len(sentence) > 3)
        start, labelled = end + 1, is_label and not verbs.HEADINGS.isdisjoint(sentence)
        if start >= len(tokens):
            break
    return fallback


def _is_filler(word: str) -> bool:
    return word in verbs.FILLERS or (word.endswith("ly") and word not in BASE)


def _purpose(sentence: list[str], name: list[str]) -> list[str]:
    """The part from the verb on, in "a service that deletes files" or "allows an app to search"."""
    for at in range(1, len(sentence)):
        verb = BASE.get(sentence[at])
        if sentence[at - 1] in ("to", "that", "for", "can") and (verb in verbs.UNMISTAKABLE or verb in name[-1:]):
            return sentence[at:]
    return []


def _is_verb(tokens: list[str], at: int) -> bool:
    """Tells "and updates the file" from "news and updates"."""
    word, after = tokens[at], tokens[at + 1] if at + 1 < len(tokens) else "."
    verb = BASE.get(word, "")
    if after in verbs.DETERMINERS:
        return not word.endswith("ing") or verb in verbs.WRITES
    if at > 1 and BASE.get(tokens[at - 2]) in verbs.LOOKS_UP and not word.endswith("ing"):
        return True
    if after in _JOINS or after in _STOPS:
        return word in verbs.PLAIN_WRITES
    if verb in verbs.PLAIN_WRITES:
        return not word.endswith("ing") or word in verbs.SIDE_FORMS
    return word in verbs.SIDE_FORMS and not word.endswith("ing") and after not in ("for", "of", "about", "on", "date")


def _is_denied(tokens: list[str], at: int, reach: int = 4) -> bool:
    clause = takewhile(lambda word: word not in _STOPS, reversed(tokens[max(0, at - reach) : at]))
    return not verbs.DENIALS.isdisjoint(clause)


@lru_cache(maxsize=8_192)
def _parameter_kind(parameter: str) -> _Kind:
    words = _name_words(parameter)
    phrase = " ".join(words)
    if _SIDE_PARAMETER.search(phrase):
        return "side effect"
    if words and (words[-1] in verbs.PROGRAMS or words[0] in ("sql", "cypher")):
        return "program"
    if phrase.removeprefix("http ") in ("action", "operation", "op", "method", "subcommand"):
        return "switch"
    return "address" if phrase in ("url", "endpoint") else "query" if phrase == "query" else "plain"
