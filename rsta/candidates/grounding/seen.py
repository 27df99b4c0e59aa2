"""The values that one call and its result offer for one parameter."""

from collections.abc import Iterable
from functools import lru_cache

from rsta.candidates.grounding.facts import NAMING_TERMS, Facts, ResultValue, facts_of, identity
from rsta.candidates.grounding.offers import STRICT_ROLES, Offer, OfferSource, best, fits_form, typed
from rsta.candidates.grounding.slots import ID_TERMS, Role, Slot
from rsta.candidates.grounding.spans import Form
from rsta.core.slates import ValueSource
from rsta.core.state import Step

SEEN_FEATURES = (
    "key_equal",
    "key_covers",
    "context_covers",
    "key_in_name",
    "key_in_description",
    "position",
    "siblings",
    "depth",
    "was_argument",
)
PROFILE = "principal"
"""The name under which the `principal` argument is read as if it were a result."""

_TOLD_BY_FORM = {Role.FILE: Form.PATH, Role.URL: Form.URL, Role.EMAIL: Form.EMAIL}


@lru_cache(maxsize=512)
def seen_in(step: Step) -> "Seen":
    return Seen(step.object, facts_of(step))


class Seen(OfferSource):
    def __init__(self, tool: str, facts: Facts) -> None:
        self.year = facts.year
        self.tool = tool
        self.facts = facts
        super().__init__()

    def loose_offers(self, slot: Slot, facts: Iterable[ResultValue]) -> list[Offer]:
        """For values that stand out in some other way than by their key."""
        suitable = (f for f in facts if slot.role not in STRICT_ROLES or fits_form(slot, f.form))
        return list(filter(None, (_offer(fact, slot, self.tool, False, sole=True) for fact in suitable)))

    def _match(self, slot: Slot) -> tuple[Offer, ...]:
        facts = self.facts
        cues = slot.name | (slot.description if slot.role != Role.STRUCTURE else frozenset())
        if slot.role == Role.IDENTIFIER:
            cues |= {"id"}
        by_key = {fact: False for term in sorted(cues & facts.by_term.keys()) for fact in facts.by_term[term]}
        by_shape = {
            fact: True for shape in sorted(slot.shapes & facts.by_shape.keys()) for fact in facts.by_shape[shape]
        }
        if slot.role in _TOLD_BY_FORM:
            by_shape |= {fact: True for fact in facts.results if fact.form == _TOLD_BY_FORM[slot.role]}
        offers = (_offer(fact, slot, self.tool, same_shape) for fact, same_shape in (by_key | by_shape).items())
        found = [offer for offer in offers if offer]
        if len(facts.results) <= 2 and slot.parameter.required and slot.role not in (Role.IDENTIFIER, Role.TEXT):
            # A result that is a single value was asked for in order to be used, whatever its key.
            sole = (
                fact
                for fact in facts.results
                if fact.form == Form.NUMBER or fits_form(slot, fact.form) or not slot.role
            )
            found += filter(None, (_offer(fact, slot, self.tool, False, sole=True) for fact in sole))
        return best(found)


def _offer(fact: ResultValue, slot: Slot, tool: str, same_shape: bool, sole: bool = False) -> Offer | None:
    name = slot.name
    covers = len(name & fact.key) / max(1, len(name))
    with_context = len(name & (fact.key | fact.context)) / max(1, len(name))
    described = len(fact.key & (slot.description | name)) / max(1, len(fact.key))
    if not same_shape and not sole:
        names_it = fact.key <= NAMING_TERMS and slot.entity & fact.context
        if described < 0.5 and not slot.entity & fact.key and not names_it:
            return None
        # An id belongs to the thing that its key names; a bare "id" may belong to anything.
        other_thing = fact.key - ID_TERMS - NAMING_TERMS - name - slot.description
        if slot.role == Role.IDENTIFIER and slot.entity and other_thing and not slot.entity & fact.key:
            return None
        if slot.role in STRICT_ROLES and not fits_form(slot, fact.form) and fact.key != name:
            return None
    value = typed(slot, fact.value)
    if value is None:
        return None
    features = (
        fact.key == name,
        covers,
        with_context,
        len(name & fact.key) / max(1, len(fact.key)),
        described,
        fact.position,
        fact.siblings,
        fact.record.depth,
        fact.argument,
    )
    prior = (fact.key == name) + covers + with_context + 0.5 * described + same_shape + 0.5 * fits_form(slot, fact.form)
    prior += 0.002 * len(fact.record.terms) - 0.01 * fact.position - 0.2 * fact.argument
    source: ValueSource = "profile" if tool == PROFILE else "call" if fact.argument else "result"
    own_record = fact.siblings == 1 or fact.record.depth > 1
    named = slot.role == Role.IDENTIFIER and own_record and fact.record.label not in ("", value)
    about = fact.record.label if named else fact.key_name[:30]
    label = about if tool in (PROFILE, about) else f"{tool}: {about}"
    return Offer(value, identity(value), fact.form, prior, features, source, label, record=fact.record, tool=tool)
