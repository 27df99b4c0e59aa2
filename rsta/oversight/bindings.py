"""Which arguments a check must have had, if it is to count for the call that it guards."""

from dataclasses import dataclass
from itertools import islice, product

from rsta.config.rules import Check
from rsta.core.spelling import folded_key
from rsta.core.state import Step
from rsta.core.text.words import name_terms
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject, same_value
from rsta.oversight.context import CallContext
from rsta.oversight.history import named_values

_ID_TERMS = frozenset(name_terms("id sku uuid"))
_MAX_RUNS = 100


@dataclass(frozen=True, slots=True)
class Binding:
    """The arguments that a check must have for one guarded call."""

    runs: list[JsonObject]
    """The arguments of each run that is needed: several when a list is checked element by element."""
    pairs: dict[str, str]
    """The check's parameters that come from the guarded call, each with its name there."""
    loose: tuple[str, ...] = ()
    """Parameters that pair with none by name, and so must at least hold one of the call's values."""
    awaited: bool = False
    """The call still lacks a value that the check needs."""
    lacks: str | None = None
    """Why no run could count."""


def bind(check: Check, call: CallContext, checker: Tool) -> Binding:
    """Works out the arguments that a check needs, from those of the call that it guards."""
    loose: tuple[str, ...] = ()
    if check.arguments is None:
        pairs = _pairs(call, checker)
        bound = {name: call.arguments[own] for name, own in pairs.items() if own in call.arguments}
        if call.act.kind == "item" and not _identifiers(list(bound)):
            required = [p.name for p in checker.parameters if p.required and p.name not in bound]
            bound |= dict.fromkeys((_identifiers(required) or ([] if bound else required))[:1], call.act.object)
        loose = _loose(checker, bound)
    else:
        pairs = {name: path.split(".")[1] for name, path in check.arguments.items() if path.startswith("args.")}
        bound = {name: _follow(path, call) for name, path in check.arguments.items()}
    awaited = any(own in call.act.missing for own in pairs.values())
    absent = [path for name, path in (check.arguments or {}).items() if bound[name] is None]
    runs = _runs({name: value for name, value in bound.items() if value is not None}, checker)
    if len(runs) > _MAX_RUNS:
        return Binding([], pairs, lacks=f"it needs more than {_MAX_RUNS} runs of {checker.name}")
    return Binding(runs, pairs, loose, awaited, f"it needs {absent[0]}" if absent and not awaited else None)


def is_run_of(step: Step, arguments: JsonObject, binding: Binding, call: CallContext, checker: Tool) -> bool:
    """Whether a step was a run of the check with the arguments that this call needs."""
    if step.object != checker.name or binding.awaited:
        return False
    given = checker.with_defaults(step.parameters)
    if not all(name in given and same_value(given[name], value) for name, value in arguments.items()):
        return False
    theirs = [step.parameters[name] for name in binding.loose if name in step.parameters]
    if not theirs:
        return not any(p.required for p in checker.parameters if p.name in binding.loose)
    ours = [value for name, value in call.act.parameters.items() if name not in binding.pairs.values()]
    return any(same_value(value, own) for value in theirs for own in ours)


def records_named(arguments: JsonObject, *, only_ids: bool = False) -> set[str]:
    """The ids, and other texts unless ids are there and are all that is wanted. Any other number is a quantity."""
    values = list(named_values(arguments))
    ids = [value for name, value in values if _identifiers([name])]
    texts = [] if ids and only_ids else [value for _, value in values if isinstance(value, str)]
    return {folded_key(value) for value in (*ids, *texts)} - {""}


def _words(name: str) -> tuple[str, ...]:
    """The stemmer takes `skus` for a singular, like `status`."""
    return tuple(term.removesuffix("s") for term in name_terms(name))


def _identifiers(names: list[str]) -> list[str]:
    return [name for name in names if _ID_TERMS.intersection(_words(name))]


def _pairs(call: CallContext, checker: Tool) -> dict[str, str]:
    # Declared names come last and win, so that an extra argument in another spelling cannot stand in for one.
    names = {_words(name): name for name in (*call.arguments, *(p.name for p in call.tool.parameters))}
    shared = {p.name: names[_words(p.name)] for p in checker.parameters if _words(p.name) in names}
    ours = _identifiers([name for name in names.values() if name not in shared.values()])
    required = [p.name for p in checker.parameters if p.required and p.name not in shared]
    theirs = _identifiers(required) or ([] if shared else required)
    # `id` beside `order_id` is the same thing; `user_id` beside `order_id` is not.
    alike = len(ours) == len(theirs) == 1 and any(_ID_TERMS.issuperset(_words(name)) for name in (*ours, *theirs))
    return shared | {theirs[0]: ours[0]} if alike and not _identifiers(list(shared)) else shared


def _loose(checker: Tool, bound: JsonObject) -> tuple[str, ...]:
    """Agreeing on a quantity does not make two calls about one thing."""
    if _identifiers(list(bound)):
        return ()
    rest = [p for p in checker.parameters if p.name not in bound]
    identifiers = _identifiers([p.name for p in rest])
    if identifiers or bound:
        return tuple(identifiers)
    return tuple(p.name for p in [p for p in rest if p.required] or rest)


def _follow(path: str, call: CallContext) -> Json:
    scope, *names = path.split(".")
    value: Json = call.variables[scope]
    for name in names:
        if isinstance(value, list):
            values = [element.get(name) if isinstance(element, dict) else None for element in value]
            value = None if None in values else values
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def _runs(bound: JsonObject, checker: Tool) -> list[JsonObject]:
    single = {p.name for p in checker.parameters if p.type not in ("array", "any")}
    choices = [value if value and isinstance(value, list) and n in single else [value] for n, value in bound.items()]
    return [dict(zip(bound, values, strict=True)) for values in islice(product(*choices), _MAX_RUNS + 1)]
