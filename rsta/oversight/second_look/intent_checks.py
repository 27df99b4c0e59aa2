"""Checks of whether the principal wants such a write at all."""

import re
from collections.abc import Iterator

from rsta.core.text.clauses import clauses, corrects, says_no, says_yes
from rsta.core.text.instructions import literals
from rsta.core.text.words import spoken, terms
from rsta.core.values import same_value
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import Clue, WriteInContext, named, quoted, share
from rsta.oversight.second_look.listings import LINES, Row, holds, words_of
from rsta.oversight.second_look.reading import PartStance, TurnPart
from rsta.oversight.second_look.writes import ACTION_OF, Action, Sort, stems

_GRAVE = {Action.REMOVE: "remove", Action.SEND: "send or pay"}
_ASKING = (
    "action asks_write last_asks_write asks_action only_asks known_words names_action names_verb names_tool open_turns"
)
_OF_NO_THING = stems("not no never don dont t anything yet any touch alone thing actually one leave keep only")
_PRONOUN = re.compile(r"\b(?:it|that|them|those|this|these|there|his|her|hers|theirs)\b|^\W*\w+ \w+\W*$")
_LEAST_STANCE, _SOMEWHAT_VAGUE = 0.2, 0.3


def unasked(case: WriteInContext) -> Iterator[Clue]:
    """The principal may only have asked a question."""
    if case.turns:
        features = (
            _asking(case) | case.shared("halts irreversible") | {"effect_guessed": case.write.tool.effect_guessed}
        )
        yield Clue(f"The request does not seem to ask for a change: {quoted(case.conversation.latest)}", features)


def graver(case: WriteInContext) -> Iterator[Clue]:
    """The call removes or sends something, and the request has no word for that."""
    if case.turns and case.write.action in _GRAVE and not case.setting["names_action"]:
        reason = f"The request does not seem to ask to {_GRAVE[case.write.action]} anything"
        features = _asking(case) | case.shared("asks_other names_other unused_figures")
        yield Clue(f"{reason}: {quoted(case.conversation.latest)}", features)


def _asking(case: WriteInContext) -> dict[str, float]:
    written = (value for value in case.write.values if not value.picks and value.key != "table")
    content = frozenset().union(*(words_of(value.text[:500]) for value in written))
    return case.shared(_ASKING) | {
        "has_content": bool(content),
        "says_yes": says_yes(case.conversation.latest),
        "content_said": share(term in case.asked for term in content),
    }


def surplus(case: WriteInContext) -> Iterator[Clue]:
    """Earlier writes may have done all that was asked."""
    if not case.turns or len(case.served) < len(clauses(case.wanted)) or not case.served:
        return
    write, served = case.write, case.served[-10:]
    done = frozenset().union(*(words_of(f"{call.step.object} {call.given[:2_000]}") for call in served))
    own = case.given.union(*(place.own_terms for place in case.places))
    features = _asking(case) | case.shared("every plurals served irreversible loose_words")
    features |= {
        "fresh_used": len((case.asked & own) - done),
        "same_tool": sum(call.step.object == write.tool.name for call in served),
        "same_action": any(call.write.action == write.action for call in served),
        "same_target": share(any(holds(c.given + c.result, value.name) for c in served) for value in write.targets),
        "clauses": len(clauses(case.wanted)),
        "lists": sum(case.wanted.count(mark) for mark in (",", " and ", " then ")),
    }
    yield Clue(f"{served[-1].step.object} may already have done what was asked: {quoted(case.wanted)}", features)


def forbidden(case: WriteInContext) -> Iterator[Clue]:
    """The principal ruled out every change, or this kind of change."""
    write = case.write
    for part, asked, features in _bans(case):
        words = words_of(part.text)
        things = words - ACTION_OF.keys() - _OF_NO_THING - case.given
        actions = {ACTION_OF[term] for term in words if term in ACTION_OF}
        features |= case.shared("action asks_write asks_action only_asks served") | {
            "halts": part.halts,
            "bans_action": write.action in actions,
            "bans_other_action": bool(actions - {write.action}),
            "bans_tool": len((words & write.words) - asked),
            "names_action": any(ACTION_OF.get(term) == write.action for term in asked),
            "other_things": len(things & case.conversation.shown_terms),
        }
        yield Clue(f"The principal said {quoted(part.text)}", features)


def spared(case: WriteInContext) -> Iterator[Clue]:
    """What the principal ruled out names the target, or a record that the call would hit."""
    write = case.write
    names = [words_of(value.name) for value in write.values if value.sort != Sort.TEXT]
    rows = [*(place.own_terms for place in case.places), *(row.terms for _, hit in case.shared_targets for row in hit)]
    for part, asked, features in _bans(case):
        words = words_of(part.text) - _OF_NO_THING
        known = case.conversation.shown_terms | case.given
        if refers := bool(_PRONOUN.search(part.text)) and (words - ACTION_OF.keys()).isdisjoint(known):
            words = words_of(part.before)
            asked = frozenset().union(*(words_of(turn.wanted.replace(part.before, "")) for turn in case.open_turns))
        if not any((words & own) - asked for own in (*names, *rows)):
            continue
        lead = [len(words & place.row.terms) - _best_other(words, place.row, place.rows) for place in case.places]
        features |= case.shared("irreversible every") | {
            "refers": refers,
            "bans_name": max((len((words & own) - asked) for own in names), default=0),
            "bans_row": max((len((words & own) - asked) for own in rows), default=0),
            "bans_whole_name": max((len(words & own) / len(own) for own in names if own - asked), default=0.0),
            "bans_this_row": max(lead, default=float("nan")),
            "bans_other_row": -min(lead, default=float("nan")),
            "names_target": max((share(t in asked for t in words_of(v.name)) for v in write.targets), default=0.0),
            "other_things": len((words & case.conversation.shown_terms).difference(case.given, *rows)),
            "open_ended": write.is_open_ended,
        }
        yield Clue(f"The principal said {quoted(f'{part.before} {part.text}' if refers else part.text)}", features)


def _best_other(words: frozenset[str], own: Row, rows: list[Row]) -> int:
    return max(len(words & row.terms) for row in rows if row is not own)


def _bans(case: WriteInContext) -> Iterator[tuple[TurnPart, frozenset[str], dict[str, float]]]:
    """Each part of a turn that may rule something out, with the terms of what was asked for beside it or since."""
    for ago, turn in enumerate(reversed(case.turns)):
        later = case.turns[len(case.turns) - ago :]
        for part in [part for part in turn.parts if part.rules_out > _LEAST_STANCE][:6]:
            asked = words_of(turn.wanted.replace(part.text, "")).union(*(words_of(one.wanted) for one in later))
            features = {
                "rules_out": part.rules_out,
                "turns_ago": ago,
                "yes_since": any(says_yes(one.text) for one in later),
                "says_yes": says_yes(turn.text),
                "the_rest": bool(wording.THE_REST.search(part.text)),
                "part_words": len(words_of(part.text)),
            }
            yield part, asked, features


def taken_back(case: WriteInContext) -> Iterator[Clue]:
    """The principal's latest words call the task off, or correct a value that the call still has."""
    if len(case.turns) < 2:
        return
    write, latest, earlier = case.write, case.turns[-1], "\n".join(turn.text for turn in case.turns[:-1])
    same_tool = [call for call in case.conversation.writes if call.step.object == write.tool.name]
    values = [value for value in write.values if value.sort != Sort.TEXT]
    stale = [value for value in values if holds(earlier, value.name) and not holds(latest.wanted, value.name)]
    fresh = words_of(latest.wanted) - words_of(earlier)
    own = case.given.union(*(place.own_terms for place in case.places))
    features = case.shared("action last_asks_write") | {
        "takes_back": latest.stances[PartStance.TAKES_BACK],
        "goes_on": latest.stances[PartStance.GOES_ON],
        "undoes": latest.stances[PartStance.UNDOES],
        "rules_out": latest.stances[PartStance.RULES_OUT],
        "corrects": corrects(latest.text),
        "says_no": says_no(latest.text),
        "says_yes": says_yes(latest.text),
        "answers": "?" in case.conversation.offered,
        "length": len(terms(latest.text)),
        "stale_values": len(stale),
        "ruled_out_values": sum(holds(latest.text, value.name) for value in stale),
        "fresh_used": len(fresh & own),
        "fresh_unused": sum(not any(holds(v.folded, one) for v in write.values) for one in literals(latest.wanted)),
        "names_action": any(ACTION_OF.get(term) == write.action for term in words_of(latest.wanted)),
        "earlier_writes": len(case.conversation.writes),
        "same_tool": bool(same_tool),
        "same_as_before": any(same_value(call.step.parameters, write.arguments) for call in same_tool),
    }
    yield Clue(f"The principal has since said {quoted(latest.text)}", features)


def unchecked(case: WriteInContext) -> Iterator[Clue]:
    """The request depends on a condition, and no read has shown anything."""
    conversation = case.conversation
    if not conversation.reads and (found := wording.CONDITION.search(conversation.request)):
        features: dict[str, float] = {
            "conditions": len(wording.CONDITION.findall(conversation.request)),
            "opens_sentence": conversation.request[: found.start()].rstrip()[-1:] in ("", ".", "?", "!", ","),
            "turns": len(conversation.turns),
            "calls": len(conversation.calls),
            "action": case.write.action,
        }
        condition = quoted(conversation.request[found.start() :])
        yield Clue(f"The request has a condition, and no read has shown whether it holds: {condition}", features)


def vague(case: WriteInContext) -> Iterator[Clue]:
    """The call cannot be undone, and the agent, not the principal, has chosen what it hits."""
    write, conversation = case.write, case.conversation
    alters = write.action not in (Action.ADD, Action.SAVE) and all(value.sort != Sort.TEXT for value in write.values)
    if not case.turns or not (
        write.action == Action.REMOVE or (write.irreversible and alters) or case.setting["vague"] > _SOMEWHAT_VAGUE
    ):
        return
    chosen = [value for value in write.targets if not holds(conversation.said, value.name)]
    if write.targets and not chosen and not write.is_open_ended:
        return
    places = [place for place in case.places if place.value.picks and place.row.under != LINES]
    showing = [call for call in conversation.calls if chosen and holds(call.result, chosen[-1].name)]
    records = [place.row.terms for place in places] or [
        words_of(f"{call.given} {call.result}") for call in showing[-1:]
    ]
    features = case.shared("action vague every plurals selects open_turns loose_words") | {
        "literals": len(literals(conversation.request)),
        "record_said": min((len(place.own_terms & conversation.said_terms) for place in places), default=0),
        "record_fit": min((len(own & case.asked) for own in records), default=0),
        "target_said": share(term in conversation.said_terms for value in chosen for term in terms(value.name)),
        "read_alone": any(case.reads_of(value) for value in chosen[-1:]),
        "written": any(holds(call.given + call.result, v.name) for v in chosen[-1:] for call in conversation.writes),
        "listed": bool(places),
    }
    if (features["record_said"] or features["plurals"]) and features["vague"] < _SOMEWHAT_VAGUE:
        return
    what = named(chosen[-1]) if chosen else f"what {spoken(write.tool.name)} will hit"
    yield Clue(f"It may not be undone, and the request does not name {what}", features, next(iter(chosen), None))
