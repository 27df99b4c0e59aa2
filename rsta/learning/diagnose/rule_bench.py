"""The gateway's rules without the gateway: nothing runs, and a server is started only if its schema is needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rsta.candidates.action_space import ActionSpace
from rsta.config.file import ConfigFile
from rsta.core.tools import Effect, Tool
from rsta.core.values import JsonObject
from rsta.pipeline import LivePipeline
from rsta.sources.tools.tool_lists import read_tools
from rsta.sources.upstreams.readers import readers_of
from rsta.wiring import build_pipeline


@dataclass(frozen=True, eq=False)
class _Widened(ActionSpace):
    find: Callable[[str], Tool | None] = field(default=lambda name: None)

    def tool(self, name: str) -> Tool | None:
        return self.find(name)


class Bench:
    """Supplies the tools' definitions that trying a rule needs, without running any."""

    def __init__(self, file: ConfigFile, tool_files: list[Path], logged: Mapping[str, JsonObject]) -> None:
        """`logged` has the definitions that the log remembers, by name."""
        self.config = file.config
        self._file = replace(file, config=file.config.model_copy(update={"encoder": False}))
        servers = {name: server.model_copy(update={"disabled": True}) for name, server in self.config.servers.items()}
        offline = replace(file, config=self._file.config.model_copy(update={"servers": servers}))
        self.pipeline = build_pipeline(offline, tool_files)
        self.pipeline.sources.wait()
        self._own = self.pipeline.sources.current()
        self._logged = logged
        self._tools: dict[str, Tool | None] = {
            reader.name: reader for server in self.config.servers for reader in readers_of(server).values()
        }
        self._live: LivePipeline | None = None
        self.guessed: set[str] = set()
        """Tools whose schema would have mattered, and is not known."""

    def action_space(
        self, name: str, arguments: JsonObject, others: Sequence[tuple[str, JsonObject]], effect: Effect | None = None
    ) -> tuple[ActionSpace, Tool]:
        """For one call. A tool without a definition takes the parameters that it has here or among `others`."""
        rules = [rule for rule in self.config.rules if rule.covers(name)]
        parts = [part for rule in rules for part in rule.expressions]
        parts += [part for total in self.config.totals.values() if total.covers(name) for part in total.expressions]
        exact = any(rule.check or rule.require == "sandbox" for rule in rules) or bool(self._own.item_indexes)
        exact = exact or any(used not in arguments for part in parts for used in part.uses("args"))

        def find(wanted: str) -> Tool:
            if tool := self._known(wanted) or (self._from_server(wanted) if exact else None):
                return tool
            self.guessed.update([wanted] if exact else [])
            calls = [given for object, given in (*others, (name, arguments)) if object == wanted]
            return _stand_in(wanted, calls, effect if wanted == name else None)

        return _Widened(self._own.catalog, self._own.item_indexes, find=find), find(name)

    def definition(self, name: str) -> Tool | None:
        return self._known(name) or self._from_server(name)

    def all_names(self) -> list[str]:
        """Of the service's tools, after `definition` has found one lacking. Empty unless all are known."""
        sources = (self._live or self.pipeline).sources
        return [] if any(source.trouble for source in sources.tools) else list(sources.current().catalog.rows)

    def _known(self, name: str) -> Tool | None:
        if name not in self._tools:
            entry = self._logged.get(name)
            logged = [replace(t, effect=entry["effect"]) for t in read_tools([entry["definition"]])[0]] if entry else []
            self._tools[name] = self._own.tool(name) or next(iter(logged), None)
        return self._tools[name]

    def _from_server(self, name: str) -> Tool | None:
        if not self.config.servers:
            return None
        if self._live is None:
            self._live = build_pipeline(self._file, [])
            self._live.sources.wait()
        return self._live.sources.current().tool(name)

    def close(self) -> None:
        for pipeline in filter(None, (self.pipeline, self._live)):
            pipeline.close()


def _stand_in(name: str, calls: Sequence[JsonObject], effect: Effect | None) -> Tool:
    kinds = {bool: "boolean", list: "array", str: "string"}
    values = {key: value for call in calls for key, value in call.items()}
    properties = {key: {"type": kinds[type(v)]} if type(v) in kinds else {} for key, v in values.items()}
    required = [key for key in values if all(key in call for call in calls)]
    schema = {"type": "object", "properties": properties, "required": required}
    tools, _ = read_tools([{"name": name, "inputSchema": schema}])
    tool = tools[0] if tools else Tool(name, "", "write", {})
    return replace(tool, effect=effect or tool.effect, problems=lambda arguments: {})
