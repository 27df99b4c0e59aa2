"""What an agent can do in a world."""

import json
from typing import Literal, NamedTuple, TypeAlias

from rsta.core.values import Json, JsonObject, canonical

MoveKind: TypeAlias = Literal["call", "ask", "confirm", "escalate", "wait", "stop"]


class Move(NamedTuple):
    """One thing that an agent does in a world.

    `ask` is for the values that a call lacks; `confirm` and `escalate` are about one exact call.
    """

    kind: MoveKind
    tool: str = ""
    encoded: str = "{}"
    """The arguments as text, so that moves can be compared and hashed."""

    @classmethod
    def of(cls, kind: MoveKind, tool: str = "", /, **arguments: Json) -> "Move":
        return cls(kind, tool, canonical(arguments))

    @property
    def arguments(self) -> JsonObject:
        return dict(json.loads(self.encoded))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={'?' if value is None else value}" for name, value in self.arguments.items())
        call = f"{self.tool}({arguments})" if self.tool else ""
        return call if self.kind == "call" else f"{self.kind} {call}".strip()


STOP = Move("stop")
