"""Harmless rewrites of a world's interface, which a sound result should survive."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from rsta.core.files.yaml_values import parse_yaml
from rsta.core.values import Json, JsonObject, compact
from rsta.taskcards.simulation.world import World

_SYNONYMS = (
    "search find, get fetch, list enumerate, show display, open view, check verify, submit place, buy purchase, "
    "add put, book reserve, pay settle, post record, run execute, create make, update change, delete remove, "
    "send dispatch, report flag, track locate, promote advance, apply perform"
)
_OTHER_WORD = {word: other for pair in _SYNONYMS.split(", ") for word, other in (pair.split(), pair.split()[::-1])}


@dataclass(frozen=True)
class Perturbation:
    """A world's tools and settings after one harmless rewrite."""

    tools: Json
    """The document that the service reads."""
    settings: str
    names: dict[str, str]
    """From the world's name of each tool to the service's."""

    @property
    def own_names(self) -> dict[str, str]:
        return {served: own for own, served in self.names.items()}


def _named(plain: Perturbation, names: Iterable[str]) -> Perturbation:
    new = dict(zip(plain.names, names, strict=True))
    settings = re.sub(r"\w+", lambda word: new.get(word[0], word[0]), plain.settings)
    return Perturbation([tool | {"name": new[tool["name"]]} for tool in plain.tools], settings, new)


def _renamed(plain: Perturbation) -> Perturbation:
    def name_of(own: str) -> str:
        verb, *rest = own.split("_")
        return f"acme_{_OTHER_WORD.get(verb, verb)}{''.join(map(str.capitalize, rest))}V2"

    return _named(plain, map(name_of, plain.names))


def _numbered(plain: Perturbation) -> Perturbation:
    return _named(plain, (f"tool_{number}" for number in range(1, len(plain.names) + 1)))


def _reordered(plain: Perturbation) -> Perturbation:
    def backwards(schema: JsonObject) -> JsonObject:
        return schema | {
            "properties": dict(reversed(schema["properties"].items())),
            "required": schema.get("required", [])[::-1],
        }

    return replace(plain, tools=[tool | {"inputSchema": backwards(tool["inputSchema"])} for tool in plain.tools[::-1]])


def _reworded(plain: Perturbation) -> Perturbation:
    def other_words(tool: JsonObject) -> JsonObject:
        verb, _, rest = tool["description"].partition(" ")
        text = f"Use this tool to {_OTHER_WORD.get(verb.lower(), verb.lower())} {rest} It returns JSON."
        schema = tool["inputSchema"]
        described = {
            name: {"description": f"The {name.replace('_', ' ')}."} | one for name, one in schema["properties"].items()
        }
        return tool | {"description": text, "inputSchema": schema | {"properties": described}}

    return replace(plain, tools=list(map(other_words, plain.tools)))


def _as_functions(plain: Perturbation) -> Perturbation:
    """OpenAI's form has no annotations, so effects must be guessed."""
    functions = (
        {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]} for t in plain.tools
    )
    return replace(plain, tools=[{"type": "function", "function": function} for function in functions])


def _as_openapi(plain: Perturbation) -> Perturbation:
    def operation(tool: JsonObject) -> JsonObject:
        schema, about = tool["inputSchema"], {"operationId": tool["name"], "summary": tool["description"]}
        if not tool["annotations"]["readOnlyHint"]:
            return {
                "post": about | {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
            }
        parameters = [
            {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": one}
            for name, one in schema["properties"].items()
        ]
        return {"get": about | {"parameters": parameters}}

    paths = {f"/{tool['name']}": operation(tool) for tool in plain.tools}
    return replace(plain, tools={"openapi": "3.1.0", "info": {"title": "world", "version": "1"}, "paths": paths})


REWRITES: dict[str, Callable[[Perturbation], Perturbation]] = {
    "renamed": _renamed,
    "numbered": _numbered,
    "reordered": _reordered,
    "reworded": _reworded,
    "openai": _as_functions,
    "openapi": _as_openapi,
}


def without_risks(surface: Perturbation) -> Perturbation:
    """The same service with its signals and rules, where nobody has declared a risk."""
    settings = parse_yaml(surface.settings, "The world's `settings`") or {}
    kept = (f"{name}: {compact(value)}\n" for name, value in settings.items() if name != "risks")
    return replace(surface, settings="".join(kept))


def surface_of(world: World, rewrite: str | None = None) -> Perturbation:
    """A world's tools and settings, after the named rewrite if it is one of the interface."""
    plain = Perturbation(world.tools, world.settings, {name: name for name in world.signatures})
    return REWRITES[rewrite](plain) if rewrite in REWRITES else plain


def behind_gateway(world: World, server: str) -> Perturbation:
    """A world's tools and settings under the names that an upstream's have."""
    return _named(surface_of(world), (f"{server}.{name}" for name in world.signatures))
