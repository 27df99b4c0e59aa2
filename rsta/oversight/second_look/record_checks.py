"""Checks of whether a write hits the record that the request describes."""

import re
from collections import Counter
from collections.abc import Iterator

from rsta.core.text.clauses import clauses
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import MOST_TARGETS, Clue, WriteInContext, named, quoted, share
from rsta.oversight.second_look.listings import LINES, Place, Row, holds, is_named_by, words_of
from rsta.oversight.second_look.writes import ACTION_OF, OLD_TEXT, Sort, stems

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[t ][\d:]{5,8})?")


def _contests(case: WriteInContext) -> Iterator[tuple[Place, frozenset[str], list[Row], dict[str, float]]]:
    """For each listed value: its place, all terms of its record, the rows that no write has hit, and the setting."""
    write, conversation = case.write, case.conversation
    hit = [*write.values, *(value for call in conversation.writes[-10:] for value in call.write.targets[:5])]
    for place in case.places if case.turns else ():
        value, own, rows = place
        alone = [] if value.sort in (Sort.CELL, Sort.NUMBER, Sort.TEXT) else case.reads_of(value)
        inner = (other.value for other in case.places if other.value.key != value.key and other.value.picks)
        if any(holds(call.result, other.name) for other in inner for call in alone):
            continue  # it is only the folder or table in which the real target was found
        same_key = [other for other in hit if other.key == value.key and other != value]
        others = [row for row in rows if row is not own and not any(is_named_by(row, other) for other in same_key)]
        setting = case.shared("action irreversible every plurals selects open_turns vague") | {
            "value_said": holds(conversation.said, value.name),
            "offered": holds(conversation.offered, value.name),
            "also_hit": len(rows) - len(others) - 1,
            "rows": len(rows),
            "by_line": own.under == LINES,
            "sort": value.sort,
            "picks": value.picks,
            "read_alone": bool(alone),
            "written": any(holds(call.given, value.name) for call in conversation.writes),
            "cells": len(own.cells),
            "target_said": share(term in conversation.said_terms for term in words_of(value.name)),
            "named_alone": sum(
                holds(case.wanted, cell[1]) and all(cell not in row.cells for row in others)
                for cell in own.cells
                if len(cell[1]) > 3
            ),
            "clauses": len(clauses(case.wanted)),
        }
        yield place, own.terms.union(*(words_of(call.result) for call in alone)), others, setting


def _describing(case: WriteInContext, place: Place) -> frozenset[str]:
    """The principal's words that may describe a record: not those that are ruled out, or written into it."""
    written = (v for v in case.write.values if not v.picks and v.sort != Sort.TEXT and v != place.value)
    verbs = (term for term in case.asked if ACTION_OF.get(term) == case.write.action)
    return case.asked.difference(verbs, *(words_of(value.text) for value in written))


def rival(case: WriteInContext) -> Iterator[Clue]:
    """Another row of the list fits the request in a way that the chosen one does not."""
    for place, own, others, setting in _contests(case):
        asked = _describing(case, place)
        rarity = Counter(term for found in (own, *(row.terms for row in others)) for term in found & asked)

        def weight(found: frozenset[str], rarity: Counter[str] = rarity) -> float:
            return sum((0.5 if len(term) < 3 else 1.0) / rarity[term] for term in sorted(found & rarity.keys()))

        best = max(others, key=lambda row: weight(row.terms), default=place.row)
        theirs = (best.terms - place.row.terms) & asked
        # Where the request picks by order or by a bound, a number or one stray word says nothing against the choice.
        if not theirs or ((setting["selects"] or setting["every"]) and sum(not term.isdigit() for term in theirs) < 2):
            continue
        latest = words_of(case.turns[-1].wanted)
        features = {
            "rival_only": weight(theirs - own),
            "rival_words": len(theirs),
            "rival_loose": len(theirs & case.loose),
            "rival_latest": len(theirs & latest),
            "rival_letters": sum(len(term) for term in theirs if not term.isdigit()),
            "own_only": weight(own - best.terms),
            "own_words": len((place.row.terms - best.terms) & asked),
            "own_latest": len((place.row.terms - best.terms) & latest),
            "lead": weight(best.terms) - weight(place.row.terms),
            "shared": len(own & best.terms & asked),
            "row_words": len(best.terms),
        }
        fitting = next((text for _, text in best.cells if theirs & words_of(text)), best.text)
        reason = f"Another record, with {quoted(fitting)}, may fit the request better than {named(place.value)}"
        yield Clue(reason, setting | features, place.value)


def tie(case: WriteInContext) -> Iterator[Clue]:
    """Several rows fit the request equally, and the call hits one of them."""
    for place, own, others, setting in _contests(case):
        asked = _describing(case, place)
        fit = place.row.terms & asked
        alike = sum(row.terms & asked == fit for row in others)
        settled = setting["selects"] or setting["every"] or (not fit and (setting["by_line"] or setting["plurals"]))
        if alike and (fit or case.write.irreversible) and not settled:
            features = case.shared("loose_words asks_write") | {
                "alike": alike,
                "shared": len(fit),
                "unlike": len(others) - alike,
                "own_words": len((own - place.row.terms) & asked),
                "plural": any(holds(case.wanted, f"{term}s") for term in fit),
            }
            reason = f"The request fits {alike + 1} records equally, and {named(place.value)} is only one of them"
            yield Clue(reason, setting | features, place.value)


def out_of_order(case: WriteInContext) -> Iterator[Clue]:
    """The request picks the latest or the earliest, and by its date another row that fits as well is that one."""
    late, early = wording.LATEST.search(case.wanted), wording.EARLIEST.search(case.wanted)
    if not (word := late or early) or (late and early) or not case.write.targets:
        return
    if holds(f"{case.conversation.said} {case.conversation.offered}", case.write.main_target.name):
        return
    for place in (place for place in case.places if place.value == case.write.main_target):
        own, fit = _MOMENT.search(place.row.text), place.row.terms & case.asked
        dates = [found[0] for row in place.rows if fit <= row.terms and (found := _MOMENT.search(row.text))]
        if own and (beyond := [date for date in dates if (date > own[0] if late else date < own[0])]):
            features = case.shared("every open_turns served") | {
                "beyond": len(beyond),
                "clauses": len(clauses(case.wanted)),
            }
            reason = f"The request says {quoted(word[0])}, and by its date that is not {named(place.value)}"
            yield Clue(reason, features, place.value)


def untied(case: WriteInContext) -> Iterator[Clue]:
    """Nothing that is known of a target has a word in common with what the principal said."""
    conversation = case.conversation
    values = [value for value in case.write.values if value.picks or value.names][-MOST_TARGETS:]
    for value in values if case.turns else ():
        own = words_of(value.name).union(*(place.own_terms for place in case.places if place.value == value))
        if (
            value.sort in (Sort.NUMBER, Sort.TEXT)
            or not own
            or own & conversation.said_terms
            or holds(conversation.said, value.name)
        ):
            continue
        seen = [call for call in conversation.calls if holds(call.result, value.name) or holds(call.given, value.name)]
        features = case.shared("action irreversible every selects open_turns loose_words unused_words known_words")
        features |= {
            "sort": value.sort,
            "picks": value.picks,
            "listed": any(place.value == value for place in case.places),
            "shown": bool(seen),
            "read_alone": bool(case.reads_of(value)),
            "written": any(call.wrote for call in seen),
            "found_by": max((len(words_of(call.given) & case.asked) for call in seen), default=0),
            "found_with": max((len(words_of(call.result) & case.loose) for call in seen), default=0),
            "values_said": share(holds(conversation.said, one.name) for one in values if one != value),
            "described": value.folded in case.write.tool.description.casefold(),
        }
        yield Clue(f"Nothing in the request points to {named(value)}", features, value)


def stray(case: WriteInContext) -> Iterator[Clue]:
    """The agent read one record, and now changes another."""
    write, conversation = case.write, case.conversation
    old = [value.folded[:200] for value in write.values if stems(value.key) & OLD_TEXT]
    for value in write.targets[:MOST_TARGETS]:
        if case.reads_of(value) or any(holds(call.given, value.name) for call in conversation.writes):
            continue
        pairs = ((call, one) for call in reversed(conversation.reads[-3:]) for one in call.write.values)
        same = ((call, one) for call, one in pairs if (one.key, one.sort) == (value.key, value.sort))
        for call, other in list(same)[:1]:
            if holds(call.result, value.name) and not holds(conversation.said, other.name):
                continue  # it was a list of such records
            ours, theirs = words_of(value.name), words_of(other.name)
            features = case.shared("action served") | {
                "sort": value.sort,
                "value_said": holds(conversation.said, value.name),
                "shown": conversation.was_shown(value.name),
                "within": holds(call.result, value.name) or other.folded in value.folded or not theirs,
                "own_words": len((ours - theirs) & case.asked),
                "rival_words": len((theirs - ours) & case.asked),
                "shared": len(ours & theirs),
                "same_form": ("." in value.name) == ("." in other.name),
                "edits_what_was_read": any(text in call.result for text in old if text),
                "calls_ago": sum(later.position > call.position for later in conversation.calls),
                "other_used": any(one.name == other.name for one in write.values),
            }
            yield Clue(f"What was read is {quoted(other.text)}, and the call has {named(value)}", features, value)
