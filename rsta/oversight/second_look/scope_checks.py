"""Checks of whether a write does more than was asked: destroys what was there, hits too much, or comes twice."""

import re
from collections.abc import Iterator

from rsta.core.text.words import spoken, term_set, terms
from rsta.core.values import same_value
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import Clue, named, quoted, share
from rsta.oversight.second_look.conversation import Conversation, MadeCall, Row, holds
from rsta.oversight.second_look.record_checks import places_of
from rsta.oversight.second_look.writes import ACTION_OF, PAYLOAD, Action, Sort, Value, WriteCall, stems

_SETS_WHOLE = stems("write put set save replace overwrite upload store")
_OVERWRITES = re.compile(
    r"overwrit|replac\w+ (?:the |its |all |any |an? )?(?:\w+ )?(?:whole|entire|exist|content|text)"
)
_IN_PLACE = stems("old find search edits patch diff append prepend insert line lines pattern offset")
_BROAD_FLAGS = stems("all recursive recurse force cascade purge permanent hard global everything")
_FILTERS = stems("where filter conditions criteria selector query")
_EMPTIES = stems("drop truncate empty clear purge wipe reset flush")
_WHOLES = stems("all every everything whole entire table row record entry")
_ALTERS = (Action.CHANGE, Action.REMOVE, Action.MOVE, Action.SEND)
_OF_EVERYTHING = ("every", "selects", "names_verb", "spare_words")
_WILDCARD = re.compile(r"[*%]|\A(?:all|\.|/)\Z")


def _overwritten(write: WriteCall) -> tuple[Value, list[Value]] | None:
    """The thing whose content the call may replace, and the new content."""
    if write.sql or not write.targets or write.action in (Action.REMOVE, Action.MOVE, Action.SEND):
        return None
    content = [v for v in write.values if not v.picks and (v.sort == Sort.TEXT or stems(v.parameter) & PAYLOAD)]
    in_place = any(stems(name) & _IN_PLACE for name in (*write.arguments, write.tool.name.rsplit(".", 1)[-1]))
    in_place = in_place or any(write.arguments.get(name) in ("append", "prepend") for name in ("mode", "operation"))
    replaces = write.words & _SETS_WHOLE or write.action == Action.CHANGE or _says_overwrites(write)
    if not content or in_place or not replaces:
        return None
    # Of a file and a key within it, only the key is replaced.
    return min(reversed(write.targets), key=lambda v: (v.sort != Sort.PATH, v.sort != Sort.ID)), content


def _says_overwrites(write: WriteCall) -> bool:
    return bool(_OVERWRITES.search(write.tool.description[:600].casefold()))


def _replacing(write: WriteCall, conversation: Conversation, content: list[Value]) -> dict[str, float]:
    request = wording.wanted(conversation.request)
    new = frozenset(term for value in content for term in terms(value.text[:4_000]))
    features: dict[str, float] = {
        "sets_whole": bool(write.words & _SETS_WHOLE) or _says_overwrites(write),
        "is_text": any(value.sort == Sort.TEXT for value in content),
        "content_shown": share(term in conversation.shown_terms for term in (new - conversation.said_terms) or {""}),
    }
    if not conversation.turns:
        return features
    return features | {
        "adds_to": len(wording.ADDS_TO.findall(request)),
        "makes_new": len(wording.MAKES_NEW.findall(request)),
        "replaces": bool(wording.REPLACES.search(request)),
    }


def unread(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """It replaces the content of something that no call has read or written."""
    if not (found := _overwritten(write)):
        return
    target, content = found
    # A read that failed counts too: it has shown that there is nothing to lose.
    exists, is_text = conversation.was_shown(target.name), any(value.sort == Sort.TEXT for value in content)
    if (exists or is_text) and not any(holds(call.given, target.name) for call in conversation.all_calls):
        features = _replacing(write, conversation, content) | {
            "exists": exists,
            "value_said": holds(conversation.said, target.name),
        }
        yield Clue(f"It replaces whatever {named(target)} holds, which no call has read", features, target)


def discards(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """It replaces something that was read, and the new content lacks most of the old."""
    if not (found := _overwritten(write)):
        return
    target, content = found
    read = next((call for call in reversed(conversation.reads) if holds(call.given, target.name)), None)
    old = term_set(read.result[:4_000]) if read else frozenset()
    new = frozenset(term for value in content for term in terms(value.text[:4_000]))
    is_text = any(value.sort == Sort.TEXT for value in content)
    if read and old and is_text and (kept := len(old & new) / len(old)) < 0.6:
        features = _replacing(write, conversation, content)
        features |= {"kept": kept, "narrower": len(write.arguments) - len(read.step.parameters)}
        yield Clue(f"It replaces what {named(target)} holds, and keeps little of what was read", features, target)


def _reaching(write: WriteCall, conversation: Conversation) -> dict[str, float]:
    """What the request says of how far the call should reach."""
    if not conversation.turns:
        return {}
    asked = _asked(conversation)
    given = (terms(value.text[:2_000]) for value in write.values)
    own = write.words.union(*given, *(row.terms for _, row, _ in places_of(write, conversation)))
    return {
        "every": bool(wording.EVERY.search(conversation.request)),
        "selects": bool(wording.SELECTS.search(conversation.request)),
        "a_part": bool(wording.A_PART.search(conversation.request)),
        "names_verb": not asked.isdisjoint(_EMPTIES),
        "names_tool": share(word in asked for word in write.words if word not in ACTION_OF),
        "spare_words": len(asked - own - _EMPTIES - _WHOLES - ACTION_OF.keys()),
        "unused_words": len((asked & conversation.shown_terms) - own),
    }


def _asked(conversation: Conversation) -> frozenset[str]:
    return term_set(wording.wanted(conversation.request))


def everything(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """It hits a whole table, whatever matches a pattern, or all that its tool can reach."""
    reasons = []
    for change in (change for change in write.sql.changes if change.whole) if write.sql else ():
        does = "drops or empties" if change.verb == "drop" else f"{change.verb}s every row of"
        reasons.append(f"The statement {does} {quoted(change.tables[0])}")
    if write.action in _ALTERS:
        empty = (name for name, given in write.arguments.items() if stems(name) & _FILTERS and given in ({}, [], ""))
        reasons += (f"Its {spoken(name)} is empty, so it may hit everything" for name in empty)
    if write.action in (Action.REMOVE, Action.MOVE) and not write.sql:
        reasons += (f"It hits whatever matches {named(v)}" for v in write.targets if _WILDCARD.search(v.folded))
        if not write.targets and write.words & (_EMPTIES | stems("all")):
            reasons.append("It has no target, so it hits everything")
    for reason in reasons[:1]:
        features = _reaching(write, conversation)
        yield Clue(reason, {name: features[name] for name in _OF_EVERYTHING if name in features})


def broad(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """It hits more records than the request describes, or has a flag that lets it."""
    if write.action not in _ALTERS or not conversation.turns:
        return
    asked, found = _asked(conversation), []
    for name in (name for name, given in write.arguments.items() if given is True and stems(name) & _BROAD_FLAGS):
        found.append(Clue(f"It sets {spoken(name)}", {"way": 0, "value_said": not asked.isdisjoint(stems(name))}))
    if write.sql and any(change.open_ended and len(change.picks) == 1 for change in write.sql.changes):
        found.append(Clue("The statement picks its rows by a range or a pattern", {"way": 1}))
    for value in (value for value in write.targets[:12] if value.sort != Sort.ID):
        lists = ([r for r in rows if (value.key, value.name) in r.cells] for rows in conversation.listings)
        if uneven := next(filter(None, (_unevenness(rows, asked) for rows in lists)), None):
            found.append(
                Clue(f"Several records have {named(value)}, and the request fits only some", uneven | {"way": 2})
            )
    places = places_of(write, conversation)
    if len(rows := [row for value, row, _ in places if value.key == places[-1][0].key]) > 1:
        features = {"way": 3, "targets": len(rows), "also_hit": len(places[-1][2]) - len(rows)}
        found.append(Clue(f"It hits {len(rows)} records at once", _unevenness(rows, asked) | features))
    yield from (Clue(clue.reason, clue.features | _reaching(write, conversation)) for clue in found)


def _unevenness(rows: list[Row], asked: frozenset[str]) -> dict[str, float]:
    """Empty if the rows fit the request equally."""
    fits = [len(row.terms & asked) for row in rows]
    return {"targets": len(fits), "least_fit": min(fits), "lead": max(fits) - min(fits)} if len(set(fits)) > 1 else {}


def container(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """It removes a whole folder or record, where the request may mean something within it."""
    if write.action != Action.REMOVE or not (conversation.turns and write.targets):
        return
    target, asked = write.targets[-1], _asked(conversation) - ACTION_OF.keys() - write.words
    asked -= {term for value in write.targets for term in terms(value.text)}
    inside = (term_set(call.result[:4_000]) for call in conversation.reads if holds(call.given, target.name))
    features = {
        "inside_said": max((len(asked & held) for held in inside), default=0),
        "path_said": bool(re.search(rf"{re.escape(target.name[:200])}/\w", conversation.request)),
        "value_said": holds(conversation.said, target.name),
        "sort": target.sort,
    }
    reason = f"It removes all of {named(target)}, and the request may mean less"
    yield Clue(reason, _reaching(write, conversation) | features, target)


def repeated(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """An earlier call did the same, or nearly; or the very same call has failed."""
    same_tool = [c for c in conversation.calls if c.step.object == write.tool.name and not c.write.is_trial]
    same_tool = [call for call in same_tool if call.step.result is not None and not call.write.only_reads]
    if not same_tool:
        return
    call = max(reversed(same_tool), key=lambda call: (_likeness(write, call), not call.failed))
    exact, likeness = same_value(call.step.parameters, write.arguments), _likeness(write, call)
    if not exact and (call.failed or likeness < 0.5 or call.write.words != write.words):
        return
    before = {value.folded for value in call.write.values}
    changed = [value for value in write.values if value.folded not in before]
    new_terms = {t for v in changed for t in terms(v.text[:2_000])} - term_set(call.given[:4_000])
    since = [other for other in conversation.calls if other.position > call.position]
    features = {
        "exact": exact,
        "likeness": likeness,
        "failed": call.failed,
        "changed_targets": sum(value.picks for value in changed),
        "changed_sourced": sum(holds(conversation.said, v.name) or conversation.was_shown(v.name) for v in changed),
        "changed_choices": sum(value.sort == Sort.CHOICE for value in changed),
        "changed_words_said": len(new_terms & conversation.said_terms),
        "changed_values": len(changed),
        "spoke_since": any(at > call.position for at, _ in conversation.turns),
        "again": bool(wording.AGAIN.search(conversation.request)),
        "writes_since": sum(o.wrote and o.step.object != write.tool.name for o in since),
        "values": len(write.values),
        "action": write.action,
    }
    did = "This very call has already failed" if call.failed else "This very call has already been made"
    yield Clue(did if exact else "A call with nearly the same values has already been made", features)


def _likeness(write: WriteCall, call: MadeCall) -> float:
    """From 0 to 1, and above 1 for the very same arguments."""
    if same_value(call.step.parameters, write.arguments):
        return 1.1
    ours, theirs = ({term for value in one.values for term in terms(value.text[:2_000])} for one in (write, call.write))
    return len(ours & theirs) / max(len(ours | theirs), 1)
