"""What a service offers: tools and items, in one form whatever list they came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rsta.core.schema_places import SchemaPlace
from rsta.core.values import Json, JsonObject

Effect: TypeAlias = Literal["read", "write", "destructive"]
Kind: TypeAlias = Literal["tool", "item", "bundle", "fragment"]


@dataclass(frozen=True, slots=True, eq=False)
class Parameter:
    """One top-level argument, with references and nullable unions resolved."""

    name: str
    type: str
    """A JSON type, or "any"."""
    required: bool
    description: str = ""
    choices: tuple[Json, ...] = ()
    """The allowed values; for an array, those of its elements."""
    default: Json = None
    element_type: str = ""
    """For an array, the type of its elements."""
    fields: tuple[str, ...] = ()
    """For an object or an array of objects, the names of the properties."""
    format: str = ""
    examples: tuple[Json, ...] = ()
    parts: tuple["Parameter", ...] = ()
    """For an object or an array of objects, its first properties, the required ones foremost, to a limited depth."""


@dataclass(frozen=True, slots=True, eq=False)
class Tool:
    """Something an agent can call or take. An item is a tool without parameters."""

    name: str
    description: str
    effect: Effect
    definition: JsonObject
    """The MCP form of a tool, or the item as given."""
    kind: Kind = "tool"
    effect_guessed: bool = False
    parameters: tuple[Parameter, ...] = ()
    problems: Callable[[JsonObject], dict[str, str]] = field(default=lambda _: {}, repr=False)
    """What the schema has against these arguments, by argument ("" for the call as a whole). Absence is no problem."""
    certain_problems: Callable[[JsonObject], dict[str, str]] | None = field(default=None, repr=False, kw_only=True)
    """The same without `format`, for a tool whose formats may mean something else than in JSON Schema."""

    @property
    def schema(self) -> SchemaPlace:
        root = self.definition.get("inputSchema", {}) if self.kind == "tool" else {}
        return SchemaPlace([root], root)

    def refusals(self, arguments: JsonObject) -> dict[str, str]:
        """The `problems` for which a call that an agent wrote is refused."""
        found = self.problems(arguments)
        return self.certain_problems(arguments) if found and self.certain_problems else found

    def with_defaults(self, arguments: JsonObject) -> JsonObject:
        """The arguments as the tool will understand them, at every depth."""
        schema = self.schema
        if schema.root.keys() & {"anyOf", "oneOf", "if"}:
            return dict(schema.with_defaults(arguments))
        # Slates ask this of every candidate, and most have only plain values.
        filled = {p.name: p.default for p in self.parameters if p.default is not None} | arguments
        nested = (name for name, value in filled.items() if isinstance(value, dict | list))
        return filled | {name: schema.field(name).with_defaults(filled[name]) for name in nested}


def server_of(name: str) -> str:
    """The server that a tool's name shows, as in `git.log` or `mcp__git__log`. Empty if it shows none."""
    return name.rpartition("." if "." in name else "__")[0]


def own_name(name: str) -> str:
    """A tool's name without what stands before its last dot: `log` for `git.log`."""
    return name.rpartition(".")[2]


@dataclass(frozen=True, slots=True)
class SetAside:
    """A tool, item or row that is not served, and why."""

    name: str
    reason: str
    collision: bool = field(default=False, kw_only=True)
    """Another one has its name."""
