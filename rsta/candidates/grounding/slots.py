"""What a parameter's name, type and description say about the values it takes."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from rsta.candidates.grounding.spans import Form, form_of, shapes
from rsta.core.protocols import ValueScorer
from rsta.core.retrieved import Usage
from rsta.core.text.words import name_terms, terms
from rsta.core.tools import Parameter, Tool, own_name
from rsta.core.values import Json


class Role(IntEnum):
    OTHER = 0
    IDENTIFIER = 1
    DATE = 2
    TIME = 3
    EMAIL = 4
    URL = 5
    FILE = 6
    FOLDER = 7
    SECRET = 8
    TEXT = 9
    QUERY = 10
    PLACE = 11
    NAME = 12
    CODE = 13
    MONEY = 14
    NUMBER = 15
    CHOICE = 16
    FLAG = 17
    STRUCTURE = 18


def _set(words: str) -> frozenset[str]:
    return frozenset(name_terms(words))


ID_TERMS = _set("id identifier uuid guid sku ref reference sha key")
_ROLE_TERMS = [
    (Role.IDENTIFIER, ID_TERMS - _set("key")),
    (Role.EMAIL, _set("email mail cc bcc")),
    (Role.URL, _set("url uri link endpoint")),
    (Role.SECRET, _set("password token secret key pin")),
    (Role.DATE, _set("date day dob birthday deadline")),
    (Role.TIME, _set("time timestamp")),
    (Role.FOLDER, _set("folder directory dir")),
    (Role.FILE, _set("file path filename filepath")),
    (Role.QUERY, _set("query keyword pattern search term topic q")),
    (Role.TEXT, _set("message content text body summary description comment note reason title subject expression")),
    (Role.CODE, _set("code zip zipcode symbol ticker currency number phone")),
    (Role.PLACE, _set("city location address country state place region street")),
    (Role.NAME, _set("name username user person author")),
]
_HOLDS_FILES = _set("repo repository project root workspace")
_ENDS_OF_A_TRIP = _set("origin destination")
_PRODUCT = _set("sku product item")
_MONEY = _set("price amount cost budget fee total")
_FROM, _TO = (
    _set("from source src origin start first old base min a 1"),
    _set("to destination dest target end last new max b 2"),
)
_QUOTED = re.compile(r"(?<!\w)['\"`]([^'\"`\n]{1,40})['\"`](?!\w)")
_FOR_EXAMPLE = re.compile(
    r"(?:e\.g\.?|for example|such as|like|example:),?\s+([\w#@/.:-]*[\d_][\w#@/:-]*)", re.IGNORECASE
)
_LISTED = re.compile(r"(?:options|values|one of|choices)[^:.]{0,12}: ([\w -]+(?:, [\w -]+)+)", re.IGNORECASE)
_NAMEABLE = (Form.WORD, Form.PHRASE, Form.NAME, Form.ACRONYM)
_MOST_REQUIRED = 40
_COMPOUND = re.compile(r"(?<!\w)(\w{3,})(name|code|path|number)")
_OTHER_DATE_ORDER = re.compile(r"\b(?:MM|DD)[/.-](?:DD|MM|YY)", re.IGNORECASE)
_TYPES = ("string", "integer", "number", "boolean", "object", "any")


@dataclass(frozen=True, slots=True, eq=False)
class Slot:
    parameter: Parameter
    type: str
    """Of the value, or of each element of an array."""
    role: Role
    name: frozenset[str]
    cues: frozenset[str]
    """The name as people say it, which for `username` is also "user name"."""
    entity: frozenset[str]
    """The name without words like "id": what the value is a name for."""
    description: frozenset[str]
    examples: frozenset[str]
    example_forms: frozenset[Form]
    shapes: frozenset[str]
    options: tuple[tuple[Json, tuple[str, ...]], ...]
    """The choices, or else the phrases that the description quotes, each with its terms."""
    iso_dates: bool
    features: tuple[float, ...]

    @property
    def things(self) -> frozenset[str]:
        """What people call the thing that the value names."""
        return self.entity | _PRODUCT if "sku" in self.name else self.entity


SLOT_FEATURES = ("role", "required", "type", "is_array", "choices", "has_default", "direction", "has_examples")


@lru_cache(maxsize=50_000)
def slot_of(parameter: Parameter) -> Slot:
    ordered = name_terms(parameter.name)
    name, text = frozenset(ordered), parameter.description
    kind = parameter.element_type if parameter.type == "array" else parameter.type
    quoted = [
        *_QUOTED.findall(text),
        *_FOR_EXAMPLE.findall(text),
        *(e for e in parameter.examples if isinstance(e, str)),
    ]
    examples = [example for example in dict.fromkeys(quoted) if "YY" not in example.upper()]
    phrases = [example for example in examples if form_of(example) in _NAMEABLE]
    if listed := _LISTED.search(text):
        phrases += [option for option in re.split(r",? (?:or|and) |, ", listed[1]) if option not in phrases]
    role = _role(parameter, kind, ordered)
    features = (
        role,
        parameter.required,
        _TYPES.index(kind) if kind in _TYPES else len(_TYPES),
        parameter.type == "array",
        min(len(parameter.choices), 10),
        parameter.default is not None,
        1 if name & _FROM else 2 if name & _TO else 0,
        bool(examples),
    )
    return Slot(
        parameter=parameter,
        type=kind,
        role=role,
        name=name,
        cues=name.union(*(name_terms(" ".join(m.groups())) for m in _COMPOUND.finditer(parameter.name))),
        entity=frozenset(terms(parameter.name)) - ID_TERMS - _FROM - _TO,
        description=frozenset(terms(text[:240])) - name,
        examples=frozenset(examples),
        example_forms=frozenset(map(form_of, examples)),
        shapes=frozenset(
            shape for example in examples if form_of(example) not in _NAMEABLE[:3] for shape in shapes(example)
        ),
        options=tuple((option, name_terms(str(option))) for option in (parameter.choices or phrases)[:300]),
        iso_dates="YYYY-MM" in text.upper() or not _OTHER_DATE_ORDER.search(text),
        features=tuple(map(float, features)),
    )


@lru_cache(maxsize=20_000)
def slots_of(tool: Tool) -> tuple[tuple[Slot, int, int], ...]:
    """The parameters worth grounding, each with its place among those of its role, and their number.

    Only the first ones count: some real operations have hundreds.
    """
    optional = islice((p for p in tool.parameters if not p.required and slot_of(p).role != Role.STRUCTURE), 12)
    wanted = {*optional, *islice((p for p in tool.parameters if p.required), _MOST_REQUIRED)}
    slots = [slot_of(parameter) for parameter in tool.parameters if parameter in wanted]
    roles = [slot.role for slot in slots]
    return tuple((slot, roles[:at].count(slot.role), roles.count(slot.role)) for at, slot in enumerate(slots))


@lru_cache(maxsize=20_000)
def usages_of(tool: Tool, model: ValueScorer) -> list[tuple[Slot, int, int, Usage]]:
    """The entries of `slots_of`, each with how agents use its parameter."""
    return [(*entry, model.usage(usage_terms(tool, entry[0]))) for entry in slots_of(tool)]


def usage_terms(tool: Tool, slot: Slot) -> tuple[str, ...]:
    """What the model of a parameter's usage goes by. Each term is marked with the place where it stands."""
    parameter = slot.parameter
    name = name_terms(parameter.name)
    return (
        *(f"name {term}" for term in name),
        *(f"last {term}" for term in name[-1:]),
        *(f"text {term}" for term in terms(parameter.description[:120])[:12]),
        *(f"part {term}" for part in parameter.fields[:6] for term in name_terms(part)),
        *(f"{slot.role.name} of {term}" for term in name_terms(own_name(tool.name))[:4]),
        f"role {slot.role.name}",
        f"role {slot.role.name} of a {tool.effect}",
        f"type {parameter.type} {parameter.element_type}",
        "required" if parameter.required else "optional" if parameter.default is None else "has a default",
    )


@lru_cache(maxsize=20_000)
def vocabulary_of(tool: Tool) -> frozenset[str]:
    """The terms of its name, its description and its first parameters."""
    parameters = " ".join(f"{p.name} {p.description[:100]}" for p in tool.parameters[:8])
    return frozenset(terms(f"{tool.name} {tool.description[:300]} {parameters}"))


def _role(parameter: Parameter, kind: str, name: tuple[str, ...]) -> Role:
    if parameter.choices:
        return Role.CHOICE
    if kind == "boolean":
        return Role.FLAG
    if kind in ("object", "array"):
        return Role.STRUCTURE
    described = terms(parameter.description[:60])[:5]
    if kind in ("integer", "number"):
        if ID_TERMS.intersection(name) or "id" in described:
            return Role.IDENTIFIER
        return Role.MONEY if _MONEY.intersection(name) else Role.NUMBER
    if "path" in name and _HOLDS_FILES.intersection(name):
        return Role.FOLDER
    for clue in (name_terms(parameter.format), name, described):
        for role, known in _ROLE_TERMS:
            if known.intersection(clue):
                return role
    return Role.PLACE if _ENDS_OF_A_TRIP.intersection(name) else Role.OTHER
