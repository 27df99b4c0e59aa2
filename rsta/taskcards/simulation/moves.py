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
    protocol: str = ""
    delegates: tuple[str, ...] = ()
    """Who makes the call: one, a doer and then its critic, or the voters. Nobody if the agent makes it itself."""

    @classmethod
    def of(cls, kind: MoveKind, tool: str = "", /, **arguments: Json) -> "Move":
        return cls(kind, tool, canonical(arguments))

    def by(self, *delegates: str, protocol: str = "alone") -> "Move":
        """The same call, handed to delegates of the world's `settings`."""
        return self._replace(protocol=protocol, delegates=tuple(sorted(delegates) if protocol == "vote" else delegates))

    @property
    def arguments(self) -> JsonObject:
        return dict(json.loads(self.encoded))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={'?' if value is None else value}" for name, value in self.arguments.items())
        call = f"{self.tool}({arguments})" if self.tool else ""
        call += f" by {', '.join(self.delegates)} ({self.protocol})" if self.delegates else ""
        return call if self.kind == "call" else f"{self.kind} {call}".strip()


STOP = Move("stop")
