"""Checks of whether a write would lose what was there before."""

import re
from collections.abc import Iterator

from rsta.core.text.words import spoken, terms
from rsta.core.tools import own_name
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import MOST_TARGETS, Clue, WriteInContext, named, quoted, share
from rsta.oversight.second_look.listings import NAMING, Row, holds, record_of, words_of
from rsta.oversight.second_look.writes import PAYLOAD, Action, Sort, Value, WriteCall, stems

_SETS_WHOLE = stems("write put set save replace overwrite upload store")
_OVERWRITES = re.compile(
    r"overwrit|upsert|replac\w+ (?:the |its |all |any |an? )?(?:\w+ )?(?:whole|entire|exist|content|text)|or replace"
)
_IN_PLACE = stems("old find search edits patch diff append prepend insert line lines pattern offset")
_CREATES = stems("create new init")
_DESTINATION = stems("destination dest dst output")
_OWN_NAME = NAMING | stems("file filename slug uid")


def _overwritten(write: WriteCall) -> tuple[Value, list[Value]] | None:
    """The thing whose content the call may replace, and the new content."""
    if write.sql or not write.targets or write.action in (Action.REMOVE, Action.MOVE, Action.SEND):
        return None
    content = [v for v in write.values if not v.picks and (v.sort == Sort.TEXT or stems(v.parameter) & PAYLOAD)]
    in_place = any(stems(name) & _IN_PLACE for name in (*write.arguments, own_name(write.tool.name)))
    in_place = in_place or any(write.arguments.get(name) in ("append", "prepend") for name in ("mode", "operation"))
    replaces = write.words & _SETS_WHOLE or write.action == Action.CHANGE or _says_overwrites(write)
    if not content or in_place or not replaces:
        return None
    # Of a file and a key within it, only the key is replaced.
    return min(reversed(write.targets), key=lambda v: (v.sort != Sort.PATH, v.sort != Sort.ID)), content


def _says_overwrites(write: WriteCall) -> bool:
    return bool(_OVERWRITES.search(write.tool.description[:600].casefold()))


def _replacing(case: WriteInContext, content: list[Value]) -> dict[str, float]:
    write, conversation = case.write, case.conversation
    new = frozenset().union(*(words_of(value.text) for value in content))
    features: dict[str, float] = {
        "sets_whole": bool(write.words & _SETS_WHOLE) or _says_overwrites(write),
        "is_text": any(value.sort == Sort.TEXT for value in content),
        "content_shown": share(term in conversation.shown_terms for term in (new - conversation.said_terms) or {""}),
        "parts": len(write.targets),
    }
    if not case.turns:
        return features
    return (
        features
        | case.shared("asks_change")
        | {
            "adds_to": len(wording.ADDS_TO.findall(case.wanted)),
            "makes_new": len(wording.MAKES_NEW.findall(case.wanted)),
            "replaces": bool(wording.REPLACES.search(case.wanted)),
        }
    )


def unread(case: WriteInContext) -> Iterator[Clue]:
    """It replaces the content of something that no call has read or written."""
    if not (found := _overwritten(case.write)):
        return
    (target, content), conversation = found, case.conversation
    # A read that failed counts too: it has shown that there is nothing to lose.
    exists, is_text = conversation.was_shown(target.name), any(value.sort == Sort.TEXT for value in content)
    if (exists or is_text) and not any(holds(call.given, target.name) for call in conversation.all_calls):
        features = _replacing(case, content) | {
            "exists": exists,
            "value_said": holds(conversation.said, target.name),
            "sort": target.sort,
            "row_words": max((len(place.row.terms) for place in case.places if place.value == target), default=0),
        }
        yield Clue(f"It replaces whatever {named(target)} holds, which no call has read", features, target)


def discards(case: WriteInContext) -> Iterator[Clue]:
    """It replaces something that is known, and the new content lacks most of the old."""
    if not (found := _overwritten(case.write)) or all(value.sort != Sort.TEXT for value in found[1]):
        return
    target, content = found
    calls = (call for call in reversed(case.conversation.calls) if call.showed or call.wrote)
    if not (call := next((call for call in calls if holds(call.given, target.name)), None)):
        return
    inner = [place.row for place in case.places if place.value != target][-1:]
    if call.wrote:
        olds = [value.text for value in call.write.values if value.sort == Sort.TEXT]
    elif inner or not isinstance(call.step.content, str):
        olds = [text for _, text in (inner or [record_of(call.step)])[0].cells if " " in text]
    else:
        olds = [call.result]
    old, new = words_of(max(olds, key=len, default="")), frozenset().union(*(words_of(v.text) for v in content))
    if old and (kept := len(old & new) / len(old)) < 0.7:
        features = _replacing(case, content) | {
            "kept": kept,
            "lost": len(old - new),
            "lost_said": len((old - new) & case.asked),
            "shrinks": len(new) / len(old),
            "narrower": len(case.write.arguments) - len(call.step.parameters),
        }
        yield Clue(f"It replaces what {named(target)} holds, and keeps little of that", features, target)


def drops(case: WriteInContext) -> Iterator[Clue]:
    """It sets a list, such as of tags, and leaves out entries that the record has."""
    write = case.write
    if write.action != Action.CHANGE or not write.targets:
        return
    reads = [record_of(call.step) for call in case.reads_of(write.main_target)[-1:]]
    rows = [*(place.row for place in case.places if place.value == write.main_target), *reads]
    for key in dict.fromkeys(
        v.key for v in write.values if v.key.endswith("s") and v.sort in (Sort.NAME, Sort.ADDRESS)
    ):
        new = frozenset().union(*(words_of(value.text) for value in write.values if value.key == key))
        olds = (text for row in rows[:1] for name, text in row.cells if name.casefold() == key.casefold())
        if (lost := [text for text in olds if not words_of(text) <= new]) and not key.endswith(("ss", "us")):
            features = _replacing(case, []) | {
                "lost": len(lost),
                "lost_said": share(not words_of(text).isdisjoint(case.asked) for text in lost),
                "key_said": not stems(key).isdisjoint(case.asked),
            }
            yield Clue(f"It replaces the {spoken(key)}, and leaves out {quoted(lost[0])}", features)


def taken(case: WriteInContext) -> Iterator[Clue]:
    """It makes or moves something under a name that is in use, or that the request may take to be."""
    write, conversation = case.write, case.conversation
    creates = bool(write.words & _CREATES) or (write.action == Action.ADD and _says_overwrites(write))
    for value in [] if write.sql else [v for v in write.values if v.sort != Sort.TEXT and v.text][:MOST_TARGETS]:
        key, is_file = stems(value.key), value.sort == Sort.PATH and "." in value.name[1:]
        arrives = is_file and bool(key & _DESTINATION) and sum(one.name == value.name for one in write.values) == 1
        if not arrives and not (creates and key & _OWN_NAME and key <= _OWN_NAME | write.words):
            continue
        row = next((place.row for place in case.places if place.value == value), None)
        exists = conversation.was_shown(value.name) if is_file else bool(row and _has_name(row, value))
        # Beside a name of its own, a path says where the new thing goes.
        within = value.sort == Sort.PATH and not arrives and (not is_file or any(map(_is_a_name, write.values)))
        is_gone = any(
            holds(call.given, value.name) or call.write.action == Action.REMOVE for call in conversation.writes
        )
        if within or is_gone or not (exists or (is_file and not arrives and _may_mean_an_old_one(case))):
            continue
        content = [one for one in write.values if one != value]
        features = _replacing(case, content) | {
            "exists": exists,
            "listed": bool(row),
            "arrives": arrives,
            "sort": value.sort,
            "nested": value.key != value.parameter,
            "value_said": holds(conversation.said, value.name),
            "forced": any(given is True and "overwrit" in name for name, given in write.arguments.items()),
            "kept": share(term in case.given for term in row.terms) if row else float("nan"),
            "names_tool": share(word in case.asked for word in write.words - _CREATES),
            "unused_words": len(case.loose - set(terms(value.text))),
        }
        known = "a result has shown to exist" if exists else "may exist"
        yield Clue(f"It makes {named(value)} anew, which {known}", features, value)


def _has_name(row: Row, value: Value) -> bool:
    return any(text == value.name for _, text in row.cells)


def _is_a_name(value: Value) -> bool:
    return value.sort == Sort.NAME and not stems(value.key).isdisjoint(stems("new name"))


def _may_mean_an_old_one(case: WriteInContext) -> bool:
    return bool(case.turns) and not wording.MAKES_NEW.search(case.wanted)
