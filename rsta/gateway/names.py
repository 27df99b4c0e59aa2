"""The names under which upstream tools are passed through, and those by which agents may mean them."""

import re
from collections import Counter
from collections.abc import Sequence

from rsta.candidates.sources import Exposed
from rsta.core.values import digest

OWN_TOOLS = ("rank_actions", "describe_action", "report_outcome", "run_read", "run_action")
_LONGEST = 64
_ACCEPTED = re.compile(rf"[A-Za-z0-9_-]{{1,{_LONGEST}}}")
"""What both Anthropic's and OpenAI's APIs take as a tool's name."""


def own_names(*, delegates: bool) -> tuple[str, ...]:
    """Without delegates, an upstream's tool may be named hand_off."""
    return (*OWN_TOOLS, "hand_off") if delegates else OWN_TOOLS


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name)


def _hashed(name: str, tool: Exposed) -> str:
    return f"{_plain(name)[: _LONGEST - 9]}_{digest(tool.object)[:8]}"


def _qualified(tool: Exposed) -> str:
    """A name that had to be cut or respelt ends in a hash of the whole, so no two become one."""
    whole = f"{tool.source}__{tool.definition['name']}"
    return whole if _ACCEPTED.fullmatch(whole) else _hashed(whole, tool)


class Names:
    """Maps between upstream tools and the names under which they are passed through.

    Every name in `listed` is one that model providers accept, and one that they accept as it is stays so.
    """

    def __init__(self, tools: Sequence[Exposed], *, all_pass: bool, delegates: bool = False) -> None:
        self.tools = tools
        passing = [tool for tool in tools if all_pass or tool.passthrough]
        reserved = own_names(delegates=delegates)
        uses = Counter([*(tool.definition["name"] for tool in passing), *reserved])
        self._as_written: dict[str, Exposed] = {}
        """By names that tell the tools apart, whether or not a provider accepts them."""
        wanted = []
        for tool in passing:
            own = tool.definition["name"]
            name = own if uses[own] == 1 and not re.search(r"[\s/{]", own) else _qualified(tool)
            wanted.append((name, tool))
            self._as_written.setdefault(name, tool)
        respelt = Counter([*(_plain(name) for name, _ in wanted), *uses.keys() - self._as_written.keys()])
        self.listed: dict[str, Exposed] = {}
        for name, tool in wanted:
            if _ACCEPTED.fullmatch(name) and self._as_written[name] is tool:
                self.listed[name] = tool
            elif _ACCEPTED.fullmatch(plain := _plain(name)) and respelt[plain] == 1 and plain.strip("_"):
                self.listed[plain] = tool
            else:
                self.listed[_hashed(name, tool)] = tool
        self._shown = {tool.object: name for name, tool in self.listed.items()}
        self._spellings: dict[str, set[str]] = {}
        for tool in tools:
            own = tool.definition["name"]
            for name in (own, _qualified(tool), *(f"{tool.source}{joint}{own}" for joint in "._/:")):
                self._spellings.setdefault(name, set()).add(tool.object)

    def shown(self, object: str) -> str:
        return self._shown.get(object, object)

    def meanings(self, name: str) -> list[str]:
        if name not in self._spellings and name in self.listed:
            return [self.listed[name].object]
        return sorted(self._spellings.get(name, ()))

    def passed(self, name: str) -> str | None:
        """The object behind a passed-through name. A qualified one keeps working when its rival is gone."""
        if tool := self.listed.get(name) or self._as_written.get(name):
            return tool.object
        meant = [object for object in self.meanings(name) if object in self._shown]
        return meant[0] if len(meant) == 1 else None
