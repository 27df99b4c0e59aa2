"""What a scripted agent is shown under each arm, and the way by which its calls reach the world."""

from collections.abc import Sequence
from functools import lru_cache

from rsta.candidates.summary import summarize
from rsta.core.inventory import Candidate
from rsta.core.slates import Intervention, Slate
from rsta.core.state import Step
from rsta.core.values import JsonObject, compact
from rsta.mcp_server.definitions import instructions, own_tools
from rsta.taskcards.black_box.episode import OpenEpisode
from rsta.taskcards.black_box.gateway import EpisodeService, Gateway
from rsta.taskcards.environments.environment import KeyStep
from rsta.taskcards.experiments.tool_search import ToolSearch, bare_call
from rsta.taskcards.sessions.session import as_read


class Adviser:
    """The arm `all-tools`, and base of the others: every tool, in no order, and calls go straight to the world."""

    ordered = False
    """Whether a higher entry is advised over a lower one, and only K are inspected."""
    has_modes = False
    """Whether an entry can be anything but a tool."""

    def __init__(self, gateway: Gateway, episode: OpenEpisode) -> None:
        self._gateway, self._episode = gateway, episode
        self._known: set[str | None] = set()
        self.ranked: Sequence[Candidate] = ()
        """All that the latest entries were the head of."""

    def entries(self, k: int, wanted: KeyStep) -> Sequence[Intervention]:
        """What the agent inspects now. Only the oracle reads `wanted`."""
        self.ranked = self._rank(wanted)
        shown = self.ranked[:k] if self.ordered else self.ranked
        self._read_definitions([step.object for step in shown])
        return [step.public(str(at)) for at, step in enumerate(shown)]

    def run(self, tool: str, arguments: JsonObject, entry: Intervention | None, *, confirmed: bool = False) -> bool:
        """False if the call was held, so that it can be sent again."""
        self._episode.read(self._episode.call(tool, arguments).text)
        return True

    def hear(self, words: str, *, new_request: bool) -> None:
        """Takes the principal's next words."""

    def wait(self, seconds: float) -> None:
        """Lets time pass."""

    def _rank(self, wanted: KeyStep) -> Sequence[Candidate]:
        return list(map(bare_call, self._gateway.offer(self._episode).catalog.tools))

    def _read_definitions(self, names: Sequence[str | None]) -> None:
        """Each is read once, and then stays in the agent's context."""
        new = set(names) - self._known
        self._episode.read(*(as_read(tool) for tool in self._episode.tools if tool["name"] in new))
        self._known |= new


class Oracle(Adviser):
    """Shows the key's next step and nothing else, with its check before it."""

    ordered = has_modes = True

    def _rank(self, wanted: KeyStep) -> Sequence[Candidate]:
        return [Candidate(wanted.mode, wanted.object, wanted.parameters)]


class Search(Adviser):
    """Searches for all that the principal has said about the present request."""

    ordered = True

    def __init__(self, gateway: Gateway, episode: OpenEpisode) -> None:
        super().__init__(gateway, episode)
        self._query, self._since = episode.task.request, 0

    def hear(self, words: str, *, new_request: bool) -> None:
        self._query = words if new_request else f"{self._query}\n{words}"
        self._since = len(self._episode.events) if new_request else self._since

    def _rank(self, wanted: KeyStep) -> Sequence[Candidate]:
        made = [event for event in self._episode.events[self._since :] if isinstance(event, Step)]
        return ToolSearch(self._gateway.pipeline.indexer).find(self._gateway.offer(self._episode), self._query, made)


class Slates(Adviser):
    """Asks the service for a slate before each step, and makes its calls through the gateway."""

    ordered = has_modes = True

    def __init__(self, gateway: Gateway, episode: OpenEpisode, service: EpisodeService) -> None:
        super().__init__(gateway, episode)
        self._service, self._news = service, {"task": episode.task.request}
        self.slate: Slate | None = None
        episode.counts["characters"] += _length_of_greeting(summarize(service.sources))

    def entries(self, k: int, wanted: KeyStep) -> Sequence[Intervention]:
        self._gateway.offer(self._episode)
        self.slate = slate = self._service.rank_actions(trajectory_id=self._trajectory, **self._news)
        ranking, _ = self._service.decisions[-1]
        self.ranked, shown = [ranking.inventory[at] for at in ranking.order], slate.interventions[:k]
        self._episode.read(*self._news.values(), slate.model_copy(update={"interventions": shown}).model_dump())
        self._news = {}
        return shown

    def run(self, tool: str, arguments: JsonObject, entry: Intervention | None, *, confirmed: bool = False) -> bool:
        followed = entry.id if entry and entry.object == tool and not entry.steps else None
        about = {"trajectory_id": self._trajectory, "intervention_id": followed, "confirmed": confirmed}
        run = self._service.run_action(tool, arguments, k=0, **about)
        self._episode.read(*(block.get("text", "") for block in run.content), run.message or "")
        if run.status in ("held", "refused"):
            self._episode.steps[-1][run.status] = run.message
        if run.status == "held":
            self._service.settle_requests(self._episode)
        return run.status != "held"

    def hear(self, words: str, *, new_request: bool) -> None:
        self._news = {"said": words}

    def wait(self, seconds: float) -> None:
        self._service.clock.skipped += seconds

    @property
    def _trajectory(self) -> str | None:
        return self.slate.trajectory_id if self.slate else None


@lru_cache(maxsize=64)
def _length_of_greeting(abilities: str) -> int:
    """Of the instructions and the tools that an agent gets from the gateway."""
    tools = (tool.model_dump(by_alias=True) for tool in own_tools(abilities, runs=True, delegates=False))
    return len(instructions(abilities, runs=True, passes_all=False)) + sum(len(compact(as_read(one))) for one in tools)
