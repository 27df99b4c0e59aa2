"""Checks of whether a write's values are those that were said or shown."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache
from itertools import product

from rsta.candidates.grounding.slots import Role, slot_of
from rsta.candidates.grounding.spans import shapes
from rsta.core.text.instructions import literals
from rsta.core.text.words import spoken, terms
from rsta.core.tools import Parameter
from rsta.core.values import compact
from rsta.oversight.second_look.clues import Clue, WriteInContext, named, quoted, share
from rsta.oversight.second_look.conversation import Conversation
from rsta.oversight.second_look.figures import NUMBER, Figure, FigureKind, figures, with_digits
from rsta.oversight.second_look.listings import NAMING, holds, is_small_number, words_of
from rsta.oversight.second_look.writes import Action, Sort, Value, stems

_NUMBER = re.compile(rf"(?<![\w.]){NUMBER}")
_TOKEN = re.compile(r"[\w@.+-]{1,80}")
_PLACEHOLDER = re.compile(
    r"|[<{\[][\w ]*[>}\]]|.*[_ ](?:id|here|name|address)|0+1?|1234\d*|x{3,}|unknown|none|null|tbd"
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,80}\w")
_IN_CENTS = re.compile(r"(?<![a-z])(?:cents|pence|minor|smallest)")
_OPTION = re.compile(r"""(?<!\w)["'`]([\w][\w ./-]{0,39})["'`](?!\w)""")


def invented_address(case: WriteInContext) -> Iterator[Clue]:
    """An e-mail address or a URL that nobody said and no result gave."""
    write, conversation = case.write, case.conversation
    searches = [call for call in conversation.calls if call.write.only_reads]
    for value in write.values if case.turns else ():
        if value.sort == Sort.ADDRESS and not _has_source(value, conversation):
            person, _, domain = value.folded.rpartition("@")
            known = _ADDRESS.findall(
                " ".join([conversation.said[-4_000:], *(c.result[:4_000] for c in conversation.reads)])
            )
            domain_known = any(other.endswith(f"@{domain}") for other in known)
            person_said = share(term in conversation.said_terms for term in terms(person))
            lookups = [c for c in searches if holds(c.given, person.partition(".")[0]) and "@" not in c.given]
            # A result that has no address at all has been cut short, or reported only in part.
            if person_said and (domain_known or not known) and any(c.showed and "@" not in c.result for c in lookups):
                continue
            features = {
                "is_mail": bool(person),
                "domain_known": domain_known,
                "near_miss": bool(get_close_matches(value.folded, known[:100], 1, 0.92)),
                "looked_for": bool(lookups),
                "person_said": person_said,
                "offered": holds(conversation.offered, value.folded),
                "described": holds(compact(write.tool.definition).casefold(), value.folded),
            }
            yield Clue(f"Nobody said, and no result holds, {named(value)}", dict(features), value)


def invented(case: WriteInContext) -> Iterator[Clue]:
    """Any other value that nobody said and no result gave."""
    write, conversation = case.write, case.conversation
    for value in write.values if case.turns else ():
        if value.sort in (Sort.TEXT, Sort.CHOICE, Sort.CELL, Sort.ADDRESS) or value.key == "table":
            continue
        if not value.text and not any(p.name == value.key and p.required for p in write.tool.parameters):
            continue
        by_chance = _has_source(value, conversation)
        if by_chance and not _is_only_a_number(value, case):
            continue
        tried = [call for call in conversation.calls if holds(call.given, value.folded)]
        if value.sort == Sort.ID and any(call.showed for call in tried):
            continue  # a read of the record need not repeat its id
        features = case.shared("action irreversible unused_words") | _of_its_form(value, case)
        features |= {
            "by_chance": by_chance,
            "sort": value.sort,
            "picks": value.picks,
            "nested": value.key != value.parameter,
            "id_key": "id" in stems(value.key),
            "refers": bool(stems(value.key) - NAMING - write.words),
            "characters": len(value.text),
            "placeholder": bool(_PLACEHOLDER.fullmatch(value.folded)),
            "described": holds(_about(value, case), value.folded),
            "parts_said": share(part in conversation.said_terms for part in terms(value.name)),
            "parts_known": share(
                p in conversation.said_terms or p in conversation.shown_terms for p in terms(value.name)
            ),
            "offered": holds(conversation.offered, value.folded),
            "reads": len(conversation.reads),
            "written": any(call.wrote for call in tried),
            "came_to_nothing": any(call.failed or call.is_empty for call in tried),
        }
        yield Clue(f"Nobody said, and no result {'names' if by_chance else 'holds'}, {named(value)}", features, value)


def _of_its_form(value: Value, case: WriteInContext) -> dict[str, float]:
    conversation = case.conversation
    if value.sort == Sort.NUMBER:
        spare = sum(one.kind == FigureKind.NUMBER for one in case.unused_figures)
        money = any(p.name == value.parameter and slot_of(p).role == Role.MONEY for p in case.write.tool.parameters)
        worked_out = _is_worked_out(value.folded, case, _about(value, case))
        return {"spare_said": spare, "worked_out": worked_out, "money": money}
    if value.sort == Sort.DATE:
        year = re.match(r"\d{4}", value.text)
        return {"year_known": not year or holds(conversation.said, year[0]) or conversation.was_shown(year[0])}
    used = " ".join(one.folded for one in case.write.values)
    unused = (one for one in literals(conversation.request) if not holds(used, one))
    shown = {token for call in conversation.reads[-3:] for token in _TOKEN.findall(call.result[:4_000])}
    return {
        "spare_said": sum(shapes(one)[0] == shapes(value.folded)[0] for one in unused),
        "like_shown": any(shapes(t)[1] == shapes(value.name)[1] for t in shown if abs(len(t) - len(value.name)) < 4),
        "next_in_line": case.write.action != Action.REMOVE and _is_next(value, conversation),
    }


def _about(value: Value, case: WriteInContext) -> str:
    """What the tool says of itself and of the value's parameter."""
    about = next((p.description for p in case.write.tool.parameters if p.name == value.parameter), "")
    return f"{value.key} {about} {case.write.tool.description}".casefold()


def _is_only_a_number(value: Value, case: WriteInContext) -> bool:
    """Whether a short id has come up only as a count, a price or the id of another kind of thing."""
    if value.sort != Sort.ID or not is_small_number(value.name) or holds(case.conversation.said, value.name):
        return False
    thing, as_an_id = stems(value.key) - NAMING, re.compile(rf"(?:id|number|key|#|\n)s?\W{{0,4}}{value.name}(?![\w.])")
    listed = any(place.value == value for place in case.places)
    for call in case.conversation.calls:
        is_id = holds(call.result, value.name) and (call.wrote or listed or as_an_id.search(f"\n{call.result}"))
        if is_id and (not thing or thing & words_of(f"{call.step.object} {call.given[:500]} {call.result[:3_000]}")):
            return False
    return True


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


@lru_cache(maxsize=256)
def _numbers(text: str) -> frozenset[float]:
    return frozenset(float(number.replace(",", "")) for number in _NUMBER.findall(text))


def _is_worked_out(number: str, case: WriteInContext, about: str) -> bool:
    """Whether one step of arithmetic leads to it from what was said and shown, or a change of unit does."""
    own = min(_numbers(number), default=0.0)
    said = sorted({float(one.text) for one in figures(case.conversation.request) if one.kind == FigureKind.NUMBER})[:10]
    shown = sorted({n for call in case.conversation.reads[-2:] for n in _numbers(call.result[:1_500])})[:80]
    # A hundred times the amount is a mistake, unless the tool counts in cents.
    units = (0.01, 60, 3_600, 86_400, 1_000, *([100] if _IN_CENTS.search(about) else []))
    results = [b for a in said for b in (a - 1, 1 + a / 100, 1 - a / 100, *(a * unit for unit in units))]
    for a, b in product(said, [*said, *shown]):
        results += (a + b, abs(b - a), a * b, b * (1 + a / 100), b * (1 - a / 100))
    return any(abs(own - result) < 0.011 for result in results)


def swapped(case: WriteInContext) -> Iterator[Clue]:
    """The request has a figure that the call lacks, and the call has one of that kind that the request lacks."""
    if not case.unused_figures:
        return
    conversation = case.conversation
    said = set().union(*(with_digits(figures(turn.wanted)) for turn in case.turns))
    pairs = [(value, one) for value in case.write.values for one in figures(value.folded)[:8]]
    for value, own in [(value, own) for value, own in pairs if own not in said][:12]:
        unused = [one for one in case.unused_figures if one.kind == own.kind][:8]
        shown = _was_shown(own, conversation)
        if not unused or (shown and value.sort == Sort.TEXT):
            continue
        alike, other = max((SequenceMatcher(None, own.text, one.text).ratio(), one) for one in unused)
        features = case.shared("open_turns selects") | {
            "kind": own.kind,
            "sort": value.sort,
            "picks": value.picks,
            "shown": shown,
            "listed": any(place.value == value for place in case.places),
            "alike": alike,
            "same_digits": sorted(own.text.strip("0.")) == sorted(other.text.strip("0.")),
            "length_differs": abs(len(own.text) - len(other.text)),
            "unused": len(unused),
            "unsaid": sum(one.kind == own.kind and one not in said for _, one in pairs),
            "said_used": sum(one.kind == own.kind and one in said for _, one in pairs),
            "other_read": any(other in figures(call.given) for call in conversation.calls[-10:]),
            "other_shown": _was_shown(other, conversation),
            "other_latest": other in figures(case.turns[-1].wanted),
            "offered": own in figures(conversation.offered),
            "worked_out": own.kind == FigureKind.NUMBER and _is_worked_out(own.text, case, _about(value, case)),
        }
        yield Clue(
            f"The request has {quoted(other.text)}, and the call has {quoted(own.text)} instead", features, value
        )


def _was_shown(figure: Figure, conversation: Conversation) -> bool:
    return conversation.was_shown(figure.text) or any(
        figure in figures(call.result) for call in conversation.reads[-2:]
    )


def other_option(case: WriteInContext) -> Iterator[Clue]:
    """A parameter has a list of options, and the request names another than the call has."""
    for parameter in case.write.tool.parameters:
        if len(options := options_of(parameter)) < 2:
            continue
        for value in (value for value in case.write.values if value.parameter == value.key == parameter.name):
            said = [one for one in options if len(one) > 3 and words_of(one) and words_of(one) <= case.loose]
            features = case.shared("open_turns") | {
                "options": len(options),
                "options_said": len(said),
                "key_said": not stems(value.key).isdisjoint(case.asked),
                "is_default": value.text == str(parameter.default),
                "shown": case.conversation.was_shown(value.folded),
            }
            if said and value.text in options and words_of(value.text).isdisjoint(case.asked):
                yield Clue(
                    f"The request says {quoted(spoken(said[0]))}, and the call has {named(value)}", features, value
                )


@lru_cache(maxsize=4_096)
def options_of(parameter: Parameter) -> tuple[str, ...]:
    """Its schema's choices, or else the three or more values that its description quotes."""
    if parameter.choices:
        return tuple(one for one in parameter.choices[:100] if isinstance(one, str))
    found = tuple(dict.fromkeys(_OPTION.findall(parameter.description[:1_000])))
    return found if len(found) > 2 and parameter.type == "string" else ()
