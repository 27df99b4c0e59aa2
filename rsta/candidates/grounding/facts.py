"""The values in a call's result, each with the key and the record it stood in."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from rsta.candidates.grounding.spans import Form, form_of, read_spans, shapes
from rsta.core.locks import cached_property
from rsta.core.state import Step
from rsta.core.text.results import read_structure, structure_of
from rsta.core.text.words import RECENT_VALUES, name_terms, terms
from rsta.core.values import Json, JsonObject, compact, shorten

MAX_FACTS = 1_500
_MAX_VALUE = 300
_RECORD_TERMS = 80
_LONGEST_NAME, _MOST_SPACES = 160, 7
_LABEL_KEYS = ("title", "name", "label", "display_name", "subject", "summary", "status", "state")
NAMING_TERMS = frozenset(name_terms("name id key path title slug"))
_FOLDER_KEYS, _MOST_LISTED = frozenset(name_terms("path folder directory dir")), 100
_IDENTIFYING = (Form.CODE, Form.EMAIL, Form.PATH, Form.URL, Form.ACRONYM, Form.NUMBER, Form.DATE)


@dataclass(slots=True, eq=False)
class Record:
    """An object in a result."""

    label: str = ""
    terms: set[str] = field(default_factory=set)
    """Of all its text, nested objects included."""
    states: set[str] = field(default_factory=set)
    """Of its own one-word fields, such as a status."""
    depth: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class ResultValue:
    value: Json
    form: Form
    key: frozenset[str]
    context: frozenset[str]
    """Terms of the key above it; at the top, of the tool's name."""
    key_name: str
    record: Record
    position: int = 0
    siblings: int = 1
    argument: bool = False


class Facts:
    """Indexed by the terms of their keys and by shape."""

    def __init__(self) -> None:
        self.by_term: dict[str, list[ResultValue]] = defaultdict(list)
        self.by_shape: dict[str, list[ResultValue]] = defaultdict(list)
        self.keys: set[frozenset[str]] = set()
        self.results: list[ResultValue] = []
        self.records: dict[Record, list[ResultValue]] = {}
        self.year: int | None = None
        self._count = 0

    def add(self, fact: ResultValue) -> None:
        self._count += 1
        # The "name" in a list of tables is a table's.
        for term in fact.key | fact.context if fact.key <= NAMING_TERMS and not fact.argument else fact.key:
            self.by_term[term].append(fact)
        if not fact.argument:
            self.results.append(fact)
            self.records.setdefault(fact.record, []).append(fact)
            self.keys.add(fact.key | fact.context if fact.key == {"id"} else fact.key)
        if fact.form == Form.CODE or (fact.form in _IDENTIFYING and isinstance(fact.value, str)):
            for shape in set(shapes(fact.value)):
                self.by_shape[shape].append(fact)
        if fact.form == Form.DATE and fact.value[:4].isdigit() and not fact.key & {"dob", "birth"}:
            self.year = max(self.year or 0, int(fact.value[:4]))

    def walk(self, node: Json, key: str, above: str, record: Record, place: tuple[int, int], argument: bool) -> None:
        if node is None or node == "" or self._count >= MAX_FACTS:
            return
        if isinstance(node, str) and "\n" in node and record.depth <= 1 and place[1] == 1 and not argument:
            # Many servers wrap their text in an object with one key.
            self.walk(read_structure(node), "", key or above, Record(depth=1), place, argument)
        if isinstance(node, dict | list):
            if node and key and len(node) <= 20 and record.depth <= 1 and place[1] == 1:
                self.add(_fact(node, Form.STRUCTURE, key, above, record, place, argument))
            if isinstance(node, list):
                for at, element in enumerate(node):
                    # A row of bare values is a record too.
                    own = Record(depth=record.depth + 1) if isinstance(element, list) else record
                    self.walk(element, key, above, own, (at, max(2, len(node))), argument)
            else:
                self._walk_record(node, key or above, record, place, argument)
            return
        form = Form.BOOLEAN if isinstance(node, bool) else form_of(node) if isinstance(node, str) else Form.NUMBER
        if isinstance(node, str):
            if len(record.terms) < _RECORD_TERMS and form != Form.CODE:
                record.terms.update(terms(node[:_MAX_VALUE]))
            if form == Form.WORD:
                record.states.update(name_terms(node[:30]))
            if len(node) > _MAX_VALUE:
                return
        self.add(_fact(node, form, key or above, above, record, place, argument))

    def _walk_record(self, node: JsonObject, name: str, outer: Record, place: tuple[int, int], argument: bool) -> None:
        record = Record(_label(node), depth=outer.depth + 1)
        for at, (key, inner) in enumerate(node.items()):
            if isinstance(inner, dict | list) and form_of(key) in _IDENTIFYING:
                # A map from ids to records: the keys are values too.
                self.walk(inner, name, name, record, (at, max(2, len(node))), argument)
                self.add(_fact(key, form_of(key), name, name, Record(), (at, max(2, len(node))), argument))
            elif form_of(key) == Form.PATH and not argument:
                # A map from files to their sizes.
                listed = Record(terms=set(terms(key)), depth=record.depth + 1)
                self.add(_fact(key, Form.PATH, "path", name, listed, (at, max(2, len(node))), argument))
            else:
                self.walk(inner, key, name, record, place if not isinstance(inner, dict | list) else (0, 1), argument)
        if len(outer.terms) < _RECORD_TERMS:
            outer.terms |= record.terms

    @cached_property
    def rarity(self) -> dict[str, float]:
        """By term, one over the number of records that have it: a word that all share picks out none."""
        counts = Counter(term for record in self.records for term in record.terms)
        return {term: 1 / count for term, count in counts.items()}

    @cached_property
    def by_value_term(self) -> dict[str, list[ResultValue]]:
        """The short texts among the results, by each of their own terms."""
        found = defaultdict(list)
        for fact in self.results:
            for term in sorted(value_terms(fact.value)) if isinstance(fact.value, str) else ():
                found[term].append(fact)
        return found

    def read_text(self, text: str, tool: str) -> None:
        """In prose, the words just before a value serve as its key."""
        reading = read_spans(text, None)
        spans = [span for span in reading.spans if not span.part and (span.quoted or span.form in _IDENTIFYING)]
        for at, span in enumerate(spans[:100]):
            line_start = reading.text.rfind("\n", 0, span.start) + 1
            key = " ".join(reading.text[line_start : span.start].split()[-2:])
            line = reading.text[line_start : span.end + 80].split("\n")[0]
            record = Record(shorten(line, 40), set(terms(line)))
            self.add(_fact(span.value, span.form, key or tool, tool, record, (at, len(spans)), False))


def _fact(
    value: Json, form: Form, key: str, above: str, record: Record, place: tuple[int, int], argument: bool
) -> ResultValue:
    return ResultValue(value, form, _key_terms(key), _key_terms(above), key, record, *place, argument)


@lru_cache(maxsize=20_000)
def _key_terms(key: str) -> frozenset[str]:
    return frozenset(name_terms(key))


@lru_cache(maxsize=RECENT_VALUES)
def value_terms(text: str) -> frozenset[str]:
    """Those by which a person would name the value: of a path, only the last part without its extension."""
    if len(text) > _LONGEST_NAME or text.count(" ") > _MOST_SPACES:
        return frozenset()
    return frozenset(terms(PurePosixPath(text).stem if form_of(text) == Form.PATH else text))


def _label(record: JsonObject) -> str:
    named = [value for key in _LABEL_KEYS if isinstance(value := record.get(key), str)]
    plain = (v for v in record.values() if isinstance(v, str) and form_of(v) in (Form.WORD, Form.NAME, Form.PHRASE))
    return shorten(", ".join(named[:2]) or next(plain, ""), 40)


@lru_cache(maxsize=512)
def facts_of(step: Step) -> Facts:
    """A failed call yields nothing: its arguments may be the very thing that was wrong."""
    facts = Facts()
    if step.failed:
        return facts
    content = step.content
    if isinstance(content, str) and (len(content) > 80 or " " in content.strip() or "\n" in content.strip()):
        facts.walk(structure_of(step), "", step.object, Record(), (0, 1), False)
        facts.read_text(content, step.object)
    elif content not in ("None", "null"):
        facts.walk(content.strip() if isinstance(content, str) else content, "", step.object, Record(), (0, 1), False)
    _add_listed_paths(facts, step)
    facts.walk(step.parameters, "", step.object, Record(), (0, 1), True)
    return facts


def _add_listed_paths(facts: Facts, step: Step) -> None:
    """A folder's listing has bare names, while the next call takes the whole path."""
    folders = [v for name, v in step.parameters.items() if isinstance(v, str) and _FOLDER_KEYS & _key_terms(name)]
    if len(folders) != 1 or folders[0] in ("", ".") or PurePosixPath(folders[0]).suffix:
        return
    # In a tree, the deeper names lie in other folders.
    top = min((fact.record.depth for fact in facts.results if fact.siblings > 1), default=0)
    for fact in [one for one in facts.results if not top or one.record.depth <= top][:_MOST_LISTED]:
        name = fact.value if isinstance(fact.value, str) else "/"
        if "/" not in name and (fact.form == Form.PATH or fact.key & _FOLDER_KEYS):
            record = Record(terms=set(terms(name)), depth=fact.record.depth)
            place = fact.position, fact.siblings
            whole = _fact(f"{folders[0].rstrip('/')}/{name}", Form.PATH, "path", step.object, record, place, False)
            facts.add(whole)


def identity(value: Json) -> str:
    """Equal for values that name the same thing, such as 5, 5.0 and "5"."""
    if isinstance(value, str):
        return value
    return str(int(value)) if isinstance(value, float) and value.is_integer() else compact(value)


@lru_cache(maxsize=2_048)
def arguments_of(step: Step) -> frozenset[tuple[str, str]]:
    """Pairs of name and value identity; a list counts element by element."""
    return frozenset(
        (name, identity(element))
        for name, value in step.parameters.items()
        for element in (value if isinstance(value, list) else [value])
    )
