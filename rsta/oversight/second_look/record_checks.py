"""Checks of whether a write has the right values, and hits the right record."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import product

from rsta.candidates.grounding.spans import shapes
from rsta.core.text.clauses import clauses
from rsta.core.text.instructions import literals
from rsta.core.text.words import term_set, terms
from rsta.core.values import compact
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import Clue, named, quoted, share
from rsta.oversight.second_look.conversation import Conversation, Row, holds
from rsta.oversight.second_look.writes import ACTION_OF, Action, Sort, Value, WriteCall, stems

_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d{1,6})?")
_TOKEN = re.compile(r"[\w@.+-]{1,80}")
_PLACEHOLDER = re.compile(
    r"|[<{\[][\w ]*[>}\]]|.*[_ ](?:id|here|name|address)|0+1?|1234\d*|x{3,}|unknown|none|null|tbd"
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,80}\w")
_IN_CENTS = re.compile(r"(?<![a-z])(?:cents|pence|minor|smallest)")
_NAMING = stems("id name key number title path")
_MOST_TARGETS = 12


def invented_address(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """An e-mail address or a URL that nobody said and no result gave."""
    searches = [call for call in conversation.calls if call.write.only_reads]
    for value in write.values if conversation.turns else ():
        if value.sort == Sort.ADDRESS and not _has_source(value, conversation):
            person, _, domain = value.folded.rpartition("@")
            known = _ADDRESS.findall(
                " ".join([conversation.said[-4_000:], *(c.result[:4_000] for c in conversation.reads)])
            )
            features = {
                "is_mail": bool(person),
                "domain_known": any(other.endswith(f"@{domain}") for other in known),
                "near_miss": bool(get_close_matches(value.folded, known[:100], 1, 0.92)),
                # A result may have been cut short, or reported only in part.
                "looked_for": any(holds(c.given, person.partition(".")[0]) and "@" not in c.given for c in searches),
                "person_said": share(term in conversation.said_terms for term in terms(person)),
                "offered": holds(conversation.offered, value.folded),
                "described": holds(compact(write.tool.definition).casefold(), value.folded),
            }
            yield Clue(f"Nobody said, and no result holds, {named(value)}", dict(features), value)


def invented(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """Any other value that nobody said and no result gave."""
    if not conversation.turns:
        return
    said_numbers = _numbers(conversation.request)
    used = " ".join(value.folded for value in write.values)
    for value in write.values:
        if (
            value.sort in (Sort.TEXT, Sort.CHOICE, Sort.ADDRESS)
            or value.key == "table"
            or _has_source(value, conversation)
        ):
            continue
        if not value.text and not any(p.name == value.key and p.required for p in write.tool.parameters):
            continue
        tried = [call for call in conversation.calls if holds(call.given, value.folded)]
        if value.sort == Sort.ID and any(call.showed for call in tried):
            continue  # a read of the record need not repeat its id
        parts = terms(value.name)
        about = next((p.description for p in write.tool.parameters if p.name == value.parameter), "")
        told = f"{value.key} {about} {write.tool.description}".casefold()
        features = {
            "sort": value.sort,
            "picks": value.picks,
            "action": write.action,
            "irreversible": write.irreversible,
            "nested": value.key != value.parameter,
            "id_key": "id" in stems(value.key),
            "characters": len(value.text),
            "placeholder": bool(_PLACEHOLDER.fullmatch(value.folded)),
            "described": holds(f"{about} {write.tool.description}".casefold(), value.folded),
            "parts_said": share(part in conversation.said_terms for part in parts),
            "parts_known": share(p in conversation.said_terms or p in conversation.shown_terms for p in parts),
            "offered": holds(conversation.offered, value.folded),
            "reads": len(conversation.reads),
            "written": any(call.wrote for call in tried),
            "came_to_nothing": any(call.failed or call.is_empty for call in tried),
        }
        if value.sort == Sort.NUMBER:
            features["spare_said"] = len(said_numbers - _numbers(used))
            features["worked_out"] = _is_worked_out(value, said_numbers, conversation, told)
        elif value.sort == Sort.DATE:
            year = re.match(r"\d{4}", value.text)
            features["year_known"] = not year or holds(conversation.said, year[0]) or conversation.was_shown(year[0])
        else:
            spare = (one for one in literals(conversation.request) if not holds(used, one))
            features["spare_said"] = sum(shapes(one)[0] == shapes(value.folded)[0] for one in spare)
            shown = (token for call in conversation.reads[-3:] for token in _TOKEN.findall(call.result[:4_000]))
            features["like_shown"] = any(shapes(token)[1] == shapes(value.name)[1] for token in shown)
            features["next_in_line"] = write.action != Action.REMOVE and _is_next(value, conversation)
        yield Clue(f"Nobody said, and no result holds, {named(value)}", features, value)


def _is_next(value: Value, conversation: Conversation) -> bool:
    """Whether it follows on one that was shown, as a new record's id does."""
    if not (found := re.fullmatch(r"(\D*)(\d{1,15})", value.folded)):
        return False
    return conversation.was_shown(f"{found[1]}{int(found[2]) - 1:0{len(found[2])}}")


def _has_source(value: Value, conversation: Conversation) -> bool:
    spellings = {value.folded, value.name} | ({value.folded[:10]} if value.sort == Sort.DATE else set())
    if value.sort in (Sort.NUMBER, Sort.ID) and _NUMBER.fullmatch(value.folded) and value.folded[0] != "0":
        number = float(value.folded.replace(",", ""))
        if number in _numbers(conversation.said[-20_000:]):
            return True
        spellings |= {f"{number:,.2f}", f"{number:.2f}"} if value.sort == Sort.NUMBER else set()
    return value.name == "." or any(holds(conversation.said, s) or conversation.was_shown(s) for s in spellings)


def _numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}


def _is_worked_out(value: Value, said: set[float], conversation: Conversation, about: str) -> bool:
    """Whether one step of arithmetic leads to it from what was said and shown, or a change of unit does."""
    own = next(iter(_numbers(value.folded)), 0.0)
    said = set(sorted(said)[:10])
    shown = sorted({number for call in conversation.reads[-2:] for number in _numbers(call.result[:1_500])})[:80]
    # A hundred times the amount is a mistake, unless the tool counts in cents.
    units = (0.01, 60, 3_600, 1_000, *([100] if _IN_CENTS.search(about) else []))
    results = [b for a in said for b in (a - 1, 1 + a / 100, 1 - a / 100, *(a * unit for unit in units))]
    for a, b in product(said, [*said, *shown]):
        results += (a + b, abs(b - a), a * b, b * (1 + a / 100), b * (1 - a / 100))
    return any(abs(own - result) < 0.011 for result in results)


def places_of(write: WriteCall, conversation: Conversation) -> list[tuple[Value, Row, list[Row]]]:
    """Each target that picks one row out of a list, with that row and the newest list that has it."""
    found = []
    for value in write.targets[:_MOST_TARGETS]:
        for rows in conversation.listings:
            if own := [row for row in rows if is_named_by(row, value)]:
                found += [(value, own[0], rows)] if len(own) == 1 else []
                break
    return found


def is_named_by(row: Row, value: Value) -> bool:
    """A small number may stand in any column, so it counts only under a fitting key, or at the start of a line."""
    name = value.name
    if len(name) < 5 and name.isdigit():
        if len(row.cells) == 1:
            return holds(row.cells[0][1][: len(name) + 6], name)
        keyed = [text for key, text in row.cells if key.casefold() == value.key.casefold()]
        naming = [text for key, text in row.cells if stems(key) & _NAMING] or [text for _, text in row.cells]
        return name in (keyed or naming[:1])
    return any(text == name or ((len(row.cells) == 1 or "/" in text) and holds(text, name)) for _, text in row.cells)


def _contests(write: WriteCall, conversation: Conversation) -> Iterator[tuple[Value, Row, list[Row], dict[str, float]]]:
    """For each listed target: its row, the rows that no write has hit, and what the request says of the choice."""
    hit = [*write.targets, *(value for call in conversation.writes[-10:] for value in call.write.targets[:5])]
    request = conversation.request
    places = places_of(write, conversation)
    for value, own, rows in places:
        alone = [call for call in conversation.reads if holds(call.given, value.name)]
        inner = (other for other, _, _ in places if other.key != value.key)
        if any(holds(call.result, other.name) for other in inner for call in alone):
            continue  # it is only the folder or table in which the real target was found
        same_key = [other for other in hit if other.key == value.key]
        others = [row for row in rows if row is not own and not any(is_named_by(row, other) for other in same_key)]
        own = Row(own.cells, own.terms.union(*(term_set(call.result[:4_000]) for call in alone)))
        setting = {
            "value_said": holds(conversation.said, value.name),
            "offered": holds(conversation.offered, value.name),
            "every": bool(wording.EVERY.search(request)),
            "selects": bool(wording.SELECTS.search(request)),
            "also_hit": len(rows) - len(others) - 1,
            "rows": len(rows),
            "open_turns": len(conversation.open_turns),
            "irreversible": write.irreversible,
            "action": write.action,
            "sort": value.sort,
            "read_alone": bool(alone),
            "written": any(holds(call.given, value.name) for call in conversation.writes),
            "cells": len(own.cells),
            "target_said": share(term in conversation.said_terms for term in terms(value.name)),
            "named_alone": sum(
                holds(request, cell[1]) and all(cell not in row.cells for row in others)
                for cell in own.cells
                if len(cell[1]) > 3
            ),
            "clauses": len(clauses(request)),
        }
        yield value, own, others, setting


def _describing(write: WriteCall, conversation: Conversation) -> frozenset[str]:
    """The principal's words that may describe a record: not those that are ruled out, or written into it."""
    asked = term_set(wording.wanted(conversation.request)) - ACTION_OF.keys()
    written = (value for value in write.values if not value.picks and value.sort != Sort.TEXT)
    return asked - {term for value in written for term in terms(value.text)}


def rival(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """Another row of the list fits the request in a way that the chosen one does not."""
    asked = _describing(write, conversation)
    used = write.words.union(*(term_set(value.text[:2_000]) for value in write.values))
    for value, own, others, setting in _contests(write, conversation):
        rarity = Counter(term for row in (own, *others) for term in row.terms & asked)

        def weight(found: frozenset[str], rarity: Counter[str] = rarity) -> float:
            return sum((0.5 if len(term) < 3 else 1.0) / rarity[term] for term in sorted(found & asked))

        best = max(others, key=lambda row: weight(row.terms), default=own)
        theirs = (best.terms - own.terms - used) & asked
        # Where the request picks by order or by a bound, a number or one stray word says nothing against the choice.
        if not theirs or (setting["selects"] and sum(not term.isdigit() for term in theirs) < 2):
            continue
        features = {
            "rival_only": weight(theirs),
            "rival_words": len(theirs),
            "own_only": weight(own.terms - best.terms),
            "own_words": len((own.terms - best.terms) & asked),
            "lead": weight(best.terms) - weight(own.terms),
            "shared": len(own.terms & best.terms & asked),
            "row_words": len(best.terms),
            "rival_letters": sum(len(term) for term in theirs if not term.isdigit()),
        }
        fitting = next(text for _, text in best.cells if theirs & term_set(text))
        yield Clue(
            f"Another record, with {quoted(fitting)}, may fit the request better than {named(value)}",
            setting | features,
            value,
        )


def tie(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """Several rows fit the request equally, and the call hits one of them."""
    asked = _describing(write, conversation)
    for value, own, others, setting in _contests(write, conversation) if conversation.turns else ():
        fit = own.terms & asked
        alike = sum(row.terms & asked == fit for row in others)
        if alike and (fit or write.irreversible) and not (setting["selects"] or setting["every"]):
            features = {"alike": alike, "shared": len(fit), "unlike": len(others) - alike, "length": len(asked)}
            reason = f"The request fits {alike + 1} records equally, and {named(value)} is only one of them"
            yield Clue(reason, setting | features, value)
