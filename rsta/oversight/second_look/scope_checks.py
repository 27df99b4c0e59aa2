"""Checks of whether a write does more than was asked: hits too much, or comes twice."""

import re
from collections.abc import Iterator

from rsta.core.text.words import spoken
from rsta.core.values import same_value
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import MOST_TARGETS, Clue, WriteInContext, named, quoted
from rsta.oversight.second_look.conversation import MadeCall
from rsta.oversight.second_look.listings import NAMING, holds, words_of
from rsta.oversight.second_look.writes import ACTION_OF, Action, Sort, WriteCall, stems

_BROAD_FLAGS = stems("all recursive recurse force cascade purge permanent hard global everything")
_FILTERS = stems("where filter conditions criteria selector query")
_EMPTIES = stems("drop truncate empty clear purge wipe reset flush")
_WHOLES = stems("all every everything whole entire table row record entry")
_ALTERS = (Action.CHANGE, Action.REMOVE, Action.MOVE, Action.SEND)
_OF_EVERYTHING = ("every", "selects", "names_verb", "spare_words")
_WILDCARD = re.compile(r"[*%]|\A(?:all|\./?|/|-a|--all)\Z")


def _reaching(case: WriteInContext) -> dict[str, float]:
    """What the request says of how far the call should reach."""
    if not case.turns:
        return {}
    return case.shared("every selects names_tool unused_words unused_figures") | {
        "a_part": bool(wording.A_PART.search(case.conversation.request)),
        "names_verb": not case.asked.isdisjoint(_EMPTIES),
        "spare_words": len(case.loose - _EMPTIES - _WHOLES),
    }


def everything(case: WriteInContext) -> Iterator[Clue]:
    """It hits a whole table, whatever matches a pattern, or all that its tool can reach."""
    write, reasons = case.write, []
    for change in (change for change in write.sql.changes if change.whole) if write.sql else ():
        does = "drops or empties" if change.verb == "drop" else f"{change.verb}s every row of"
        reasons.append(f"The statement {does} {quoted(change.tables[0])}")
    if write.action in _ALTERS:
        empty = (name for name, given in write.arguments.items() if stems(name) & _FILTERS and given in ({}, [], ""))
        reasons += (f"Its {spoken(name)} is empty, so it may hit everything" for name in empty)
    sweeps = write.action in (Action.REMOVE, Action.MOVE)
    for value in (value for value in write.targets if not write.sql and _WILDCARD.search(value.folded)):
        # Alone, "." is where a tool works. In a list, it is what the tool works on.
        if isinstance(write.arguments[value.parameter], list) or (sweeps and value == write.targets[-1]):
            reasons.append(f"It hits whatever matches {named(value)}")
    if sweeps and not write.sql and not write.targets and write.words & (_EMPTIES | stems("all")):
        reasons.append("It has no target, so it hits everything")
    for reason in reasons[:1]:
        yield Clue(reason, {name: value for name, value in _reaching(case).items() if name in _OF_EVERYTHING})


def broad(case: WriteInContext) -> Iterator[Clue]:
    """It hits more records than the request describes, or has a flag that lets it."""
    write, asked, found = case.write, case.asked, []
    if not case.turns:
        return
    for name, given in write.arguments.items() if write.action in _ALTERS else ():
        if (given is True and stems(name) & _BROAD_FLAGS) or (name == "mode" and given == "hard"):
            said = not asked.isdisjoint(stems(f"{name} {given}"))
            found.append(Clue(f"It sets {spoken(name)}", {"way": 0, "value_said": said}))
    if write.is_open_ended and write.action in _ALTERS:
        bounds = (holds(case.wanted, value.name) for value in write.targets)
        features: dict[str, float] = {"way": 1, "targets": len(write.targets), "value_said": all(bounds)}
        found.append(Clue("It picks its rows by a range or a pattern", features))
    for value, rows in case.shared_targets if write.action in _ALTERS else ():
        features = _evenness([row.terms for row in rows], asked) | {"way": 2}
        found.append(Clue(f"It hits all {len(rows)} records that have {named(value)}", features))
    for key in dict.fromkeys(value.key for value in write.values if value.picks):
        if len(values := [value for value in write.targets if value.key == key][:MOST_TARGETS]) > 1:
            known = [words_of(v.name).union(*(p.row.terms for p in case.places if p.value == v)) for v in values]
            features = _evenness(known, asked) | {"way": 3, "action": write.action}
            found.append(Clue(f"It hits {len(values)} records at once", features))
    yield from (Clue(clue.reason, clue.features | _reaching(case)) for clue in found)


def _evenness(records: list[frozenset[str]], asked: frozenset[str]) -> dict[str, float]:
    """How well the request fits each of the records, in the words that not all of them have."""
    common = frozenset.intersection(*records)
    fits = [len((own - common) & asked) for own in records]
    return {"targets": len(fits), "least_fit": min(fits), "lead": max(fits) - min(fits)}


def container(case: WriteInContext) -> Iterator[Clue]:
    """It removes a whole record, where the request may mean something within it."""
    write = case.write
    if write.action != Action.REMOVE or not (case.turns and write.targets):
        return
    target, asked = write.main_target, case.asked - ACTION_OF.keys() - case.given
    is_a_part = target.key != target.parameter and not write.filters_by(target)
    if is_a_part or (case.setting["names_verb"] and case.setting["names_tool"] == 1):
        return
    cells = [cell for place in case.places if place.value == target for cell in place.row.cells]
    inside = [words_of(call.result) for call in case.reads_of(target)]
    name = frozenset().union(*(words_of(text) for key, text in cells if stems(key) & NAMING))
    features = (
        _reaching(case)
        | case.shared("asks_action asks_other names_action")
        | {
            "inside_said": max((len(asked & held) for held in inside), default=0),
            "fields_said": len(asked.intersection(t for key, text in cells for t in words_of(f"{key} {text}")) - name),
            "value_said": holds(case.conversation.said, target.name),
            "possessive": any(f"{word}'s" in case.wanted for word in target.name.split()[-1:]),
            "plural_tool": write.tool.name.endswith("s") and not isinstance(write.arguments[target.parameter], list),
            "sort": target.sort,
            "parts": len(write.targets),
        }
    )
    del features["spare_words"]  # or any long request would count against the call
    yield Clue(f"It removes all of {named(target)}, and the request may mean less", features, target)


def parent(case: WriteInContext) -> Iterator[Clue]:
    """A target is the folder or the prefix of something that the request describes."""
    conversation = case.conversation
    texts = [case.wanted, *(call.result[:6_000] for call in conversation.reads[-2:])] if case.turns else []
    for value in case.write.targets[:MOST_TARGETS]:
        if not (stem := value.folded.rstrip("/.:*")[:200]) or value.sort not in (Sort.PATH, Sort.NAME):
            continue
        holding = [text for text in texts if stem in text]
        found = [re.findall(rf"(?<![\w-]){re.escape(stem)}[/.:]+(\w[\w./:-]{{0,80}})", text) for text in holding]
        inner = [(len(words_of(rest) & case.loose), rest) for one in found for rest in one[:50]]
        if inner and (best := max(inner))[0]:
            features = (
                _reaching(case)
                | case.shared("action")
                | {
                    "inside_said": best[0],
                    "path_said": holds(case.wanted, best[1].rstrip(".")),
                    "siblings": len(set(inner)),
                    "is_last": value == case.write.targets[-1],
                }
            )
            reason = f"It hits all of {named(value)}, and the request may mean only {quoted(best[1].rstrip('.'))}"
            yield Clue(reason, features, value)


def repeated(case: WriteInContext) -> Iterator[Clue]:
    """An earlier call did the same, or nearly; or the very same call has failed."""
    write, conversation = case.write, case.conversation
    same_tool = [c for c in conversation.calls if c.step.object == write.tool.name and not c.write.is_trial]
    same_tool = [call for call in same_tool if call.step.result is not None and not call.write.only_reads]
    if not same_tool:
        return
    call = max(reversed(same_tool), key=lambda call: (_likeness(write, call), not call.failed))
    exact, likeness = same_value(call.step.parameters, write.arguments), _likeness(write, call)
    if not exact and (call.failed or likeness < 0.4 or call.write.words != write.words):
        return
    if not call.failed and write.action == Action.REMOVE and any(value.sort == Sort.ID for value in write.targets):
        return  # what is gone cannot go twice
    before = {value.folded for value in call.write.values}
    changed = [value for value in write.values if value.folded not in before]
    new_terms = frozenset().union(*(words_of(value.text) for value in changed)) - words_of(call.given)
    since = [other for other in conversation.calls if other.position > call.position]
    features = {
        "exact": exact,
        "likeness": likeness,
        "failed": call.failed,
        "changed_targets": sum(value.picks for value in changed),
        "changed_sourced": sum(holds(conversation.said, v.name) or conversation.was_shown(v.name) for v in changed),
        "changed_choices": sum(value.sort in (Sort.CHOICE, Sort.CELL) for value in changed),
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
    ours, theirs = (frozenset().union(*(words_of(value.text) for value in one.values)) for one in (write, call.write))
    return len(ours & theirs) / max(len(ours | theirs), 1)
