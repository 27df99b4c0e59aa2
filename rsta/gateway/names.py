"""The names under which upstream tools are passed through, and those by which agents may mean them."""

import re
from collections import Counter
from collections.abc import Sequence

from rsta.candidates.sources import Exposed
from rsta.core.values import digest

OWN_TOOLS = ("rank_actions", "describe_action", "report_outcome", "run_read", "run_action")
_LONGEST = 64
"""What model providers accept."""


def own_names(*, delegates: bool) -> tuple[str, ...]:
    """Without delegates, an upstream's tool may be named hand_off."""
    return (*OWN_TOOLS, "hand_off") if delegates else OWN_TOOLS


def _qualified(tool: Exposed) -> str:
    """A name that had to be cut or respelt ends in a hash of the whole, so no two become one."""
    whole = f"{tool.source}__{tool.definition['name']}"
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", whole)
    return whole if plain == whole and len(whole) <= _LONGEST else f"{plain[: _LONGEST - 9]}_{digest(tool.object)[:8]}"


class Names:
    def __init__(self, tools: Sequence[Exposed], *, all_pass: bool, delegates: bool = False) -> None:
        self.tools = tools
        passing = [tool for tool in tools if all_pass or tool.passthrough]
        uses = Counter([*(tool.definition["name"] for tool in passing), *own_names(delegates=delegates)])
        self.listed: dict[str, Exposed] = {}
        for tool in passing:
            own = tool.definition["name"]
            self.listed.setdefault(own if uses[own] == 1 and not re.search(r"[\s/{]", own) else _qualified(tool), tool)
        self._shown = {tool.object: name for name, tool in self.listed.items()}
        self._spellings: dict[str, set[str]] = {}
        for tool in tools:
            own = tool.definition["name"]
            for name in (own, _qualified(tool), *(f"{tool.source}{joint}{own}" for joint in "._/:")):
                self._spellings.setdefault(name, set()).add(tool.object)

    def shown(self, object: str) -> str:
        return self._shown.get(object, object)

    def meanings(self, name: str) -> list[str]:
        return sorted(self._spellings.get(name, ()))

    def passed(self, name: str) -> str | None:
        """The object behind a passed-through name. A qualified one keeps working when its rival is gone."""
        if name in self.listed:
            return self.listed[name].object
        meant = [object for object in self.meanings(name) if object in self._shown]
        return meant[0] if len(meant) == 1 else None
