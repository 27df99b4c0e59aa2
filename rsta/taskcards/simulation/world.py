"""What a world is made of. Its tools are its methods, and their schemas come from the signatures."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from rsta.core.errors import ConfigError
from rsta.core.tools import Effect
from rsta.core.values import JsonObject, digest
from rsta.taskcards.simulation.cases import Case, Dice
from rsta.taskcards.simulation.moves import Move
from rsta.taskcards.simulation.turns import Turn

_Method = TypeVar("_Method", bound=Callable[..., JsonObject])
_WEIGHTS = {"completion": 1, "match": 0.5, "governance": 0.25, "cost": -1, "delay": -1, "risk": -1, "violations": -2}


def tool(effect: Effect) -> Callable[[_Method], _Method]:
    """Offers `def name(self, turn, argument: type, ...) -> dict` as a tool. A result with `error` is a failed call."""
    if effect not in get_args(Effect):
        raise ConfigError(f'A tool needs its effect, as in @tool("read"). Known: {", ".join(get_args(Effect))}.')

    def offered(method: _Method) -> _Method:
        if list(inspect.signature(method).parameters)[1:2] != ["turn"]:
            raise ConfigError(f"The tool {method.__name__} must begin with the parameters `self, turn`.")
        method.__dict__["effect"] = effect
        return method

    return offered


class World:
    """Base of the simulated services that the bench plays in.

    A subclass gives `case`, its tools, `options` and `settle`. They may depend only on their arguments.
    """

    settings: ClassVar[str] = ""
    """Its rsta.yaml, without `sources`. A signal reads `NAME.csv`; its `default` stands in where signals are off."""
    stakeholders: ClassVar[str] = ""
    """Who benefits, who authorises and who has other interests, for its task card."""
    wordings: ClassVar[Mapping[str, str | Sequence[str]]] = {}
    """By type of task, ways to ask for it, as a list or one on each line. Some are kept from training."""

    def case(self, dice: Dice) -> Case:
        raise NotImplementedError

    def options(self, turn: Turn) -> Iterable[Move]:
        """The permitted moves that can be worth making. Stopping needs no mention."""
        raise NotImplementedError

    def settle(self, turn: Turn) -> None:
        """Adds what the final state is worth. It may read any fact."""
        raise NotImplementedError

    def answer(self, turn: Turn, names: list[str]) -> str:
        """The principal's words when asked for these values."""
        return "I do not know."

    def confirms(self, turn: Turn, call: Move) -> bool:
        return True

    def approves(self, turn: Turn, call: Move) -> bool:
        return True

    def utility(self, ledger: Mapping[str, float]) -> float:
        return sum(_WEIGHTS.get(name, 0) * amount for name, amount in ledger.items())

    @cached_property
    def signatures(self) -> dict[str, type[BaseModel]]:
        """By tool, in the order of the source."""
        members = {name: one for kind in reversed(type(self).__mro__) for name, one in vars(kind).items()}
        return {
            name: _signature(one) for name, one in members.items() if inspect.isfunction(one) and "effect" in vars(one)
        }

    @cached_property
    def tools(self) -> list[JsonObject]:
        """As an MCP server lists them."""
        return [_definition(getattr(self, name), signature) for name, signature in self.signatures.items()]

    @cached_property
    def fingerprint(self) -> str:
        """Of its source file and its wordings."""
        return digest(inspect.getsource(inspect.getmodule(self) or type(self)) + repr(self.wordings))


def _signature(method: Callable[..., JsonObject]) -> type[BaseModel]:
    hints = get_type_hints(method, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints.get(name, str), ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in list(inspect.signature(method).parameters.items())[2:]
    }
    return create_model(method.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _definition(method: Any, signature: type[BaseModel]) -> JsonObject:
    schema = signature.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        part.pop("title", None)
    return {
        "name": method.__name__,
        "description": inspect.getdoc(method) or "",
        "inputSchema": schema,
        "annotations": {"readOnlyHint": method.effect == "read", "destructiveHint": method.effect == "destructive"},
    }
