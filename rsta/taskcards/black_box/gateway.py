"""Puts the real gateway in front of a black-box world: one pipeline for all episodes, and a new log for each."""

import csv
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.context import Context
from rsta.config.file import ConfigFile
from rsta.config.gateway import Approvals
from rsta.core.authority import Caller
from rsta.core.errors import ConfigError
from rsta.core.inventory import Inventory, Ranking
from rsta.core.replies import CallWatch, Reply
from rsta.core.requests import Outcome
from rsta.core.state import State, Trajectory, event_from_json
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, canonical, digest
from rsta.gateway.precedents import PrecedentFinder
from rsta.oversight.checkup import unmatched
from rsta.pipeline import LivePipeline, Reranker
from rsta.rankers.serving import ServingModel
from rsta.service import Service
from rsta.sources.signals.tables import TableSource
from rsta.sources.tools.attached import AttachedTools
from rsta.sources.upstreams.results import text_block
from rsta.store.imports import add_run
from rsta.store.log import Log
from rsta.store.registry import Registry
from rsta.taskcards.black_box.episode import OpenEpisode
from rsta.taskcards.environments.black_box import BlackBox, in_settings, load_settings
from rsta.taskcards.experiments.arms import Arm, WithoutOversight
from rsta.wiring import build_pipeline, open_log

logger = logging.getLogger(__name__)

_OPERATOR = Caller("bench", frozenset({"operator"}))


class _WorldRunner:
    """Sends the gateway's calls to the episode that is being played."""

    call_timeout = 3_600.0
    episode: OpenEpisode

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None, watch: CallWatch | None = None) -> Reply:
        result = self.episode.call(tool.name, arguments)
        structured = None if isinstance(result.content, str) else result.content
        return Reply("failed" if result.failed else "ran", [text_block(result.text)], structured)


@dataclass
class _Clock:
    """The time of day, plus what the agent has waited without anyone having to."""

    skipped: float = 0.0

    def __call__(self) -> float:
        return time.time() + self.skipped


class EpisodeService(Service):
    """A service in front of a world. Closing it leaves the pipeline and the log open."""

    def __init__(self, file: ConfigFile, pipeline: LivePipeline, log: Log) -> None:
        self.clock = _Clock()
        self.decisions: list[tuple[Ranking, State]] = []
        """What was behind each slate so far."""
        super().__init__(file, pipeline, log, self.clock)

    def settle_requests(self, episode: OpenEpisode) -> list[str]:
        """Has the world's people decide at once what a held call waits for, but for a yes that the agent can relay.

        Gives a sentence on each decision.
        """
        decided = []
        for request in self.approval_queue.listed(_OPERATOR, pending_only=True, limit=100):
            if "relay" not in request.accept:
                yes = episode.approves(request.object, request.parameters, principal=request.kind == "confirm")
                self.approval_queue.decide(_OPERATOR, request.id, yes=yes, channel="command", reason=None)
                decided.append(f"The request {request.id} has now been {'approved' if yes else 'rejected'}.")
        return decided

    def close(self) -> None:
        self.waiting_room.close()
        self.announcer.close()


@dataclass(frozen=True)
class Trained:
    """What an arm has from its practice: the model that was promoted, and the successful runs."""

    log: Log
    model: ServingModel
    precedents: PrecedentFinder


@dataclass(frozen=True)
class _SharedProposer:
    """Runs the proposer and the stages once for each state of a task, whichever arm or K comes to it."""

    pipeline: LivePipeline
    arm: Arm
    made: dict[object, Inventory]
    setting: Callable[[], object]
    """What else the inventory depends on."""

    def propose(self, context: Context) -> Inventory:
        state, ledger = context.state, context.ledger
        about = state.questions, state.agreed, state.principal, context.proposed, context.intent, context.k
        held = [(one.object, one.parameters, one.status) for one in ledger.approvals], ledger.witnessed is None
        key = self.setting(), context.tools.hash, state.events, repr((about, held))
        # An approval's id is part of the inventory, and belongs to one log.
        if key not in self.made or ledger.approvals:
            inventory = self.pipeline.proposer.propose(context)
            for stage in self.pipeline.stages:
                inventory = stage.apply(inventory, context)
            self.made[key] = inventory
        # A guardrail shows its remedies only once it has held a call.
        hides = not self.arm.oversight and not (self.arm.gated and context.proposed)
        return WithoutOversight().apply(self.made[key], context) if hides else self.made[key]


@dataclass(frozen=True)
class _Recorder:
    decisions: list[tuple[Ranking, State]]

    def rerank(self, ranking: Ranking, context: Context) -> Ranking:
        self.decisions.append((ranking, context.state))
        return ranking


class Gateway:
    """A world's pipeline in one process. It serves one episode at a time."""

    def __init__(self, world: BlackBox, folder: Path, *, risks: bool = True) -> None:
        folder.mkdir(parents=True)
        file = load_settings(world.settings, folder)
        # Nobody outside the bench is to be told of a request, or waited for.
        own = {"model": world.model, "approvals": Approvals(), "risks": file.config.risks if risks else []}
        self.file, self._folder = replace(file, config=file.config.model_copy(update=own)), folder
        self._runner = _WorldRunner()
        self._tools = AttachedTools("world", self._runner)
        self._rows: dict[str, str] = {}
        self._write_signals({})
        try:
            self.pipeline = build_pipeline(self.file, [], [self._tools])
        except ConfigError as error:
            raise in_settings(error, folder / "rsta.yaml") from None
        self._inventories: dict[object, Inventory] = {}
        self._task = ""
        open_log(folder / "empty").database.close()

    def offer(self, episode: OpenEpisode) -> ActionSpace:
        """Makes the episode's present tools the service's own, and indexes them."""
        self._runner.episode = episode
        self._tools.offer(episode.tools)
        action_space, indexer = self.pipeline.sources.current(), self.pipeline.indexer
        encoder = os.environ.get("RSTA_ENCODER") or self.file.config.encoder
        if not indexer.finish(action_space.catalog) and str(encoder).lower() not in ("off", "false"):
            # Going on would mix episodes that were ranked by words alone with others.
            raise ConfigError(f"The encoder {indexer.status(action_space.catalog)}. To accept that: RSTA_ENCODER=off.")
        return action_space

    @contextmanager
    def service(self, episode: OpenEpisode, arm: Arm, k: int, trained: Trained | None) -> Iterator[EpisodeService]:
        """For one episode that is scored. Its log is empty, so that no such episode learns from another."""
        self.begin(episode, arm)
        shutil.copytree(self._folder / "empty", folder := self._folder / "episode")
        try:
            with closing((log := open_log(folder)).database), closing(self._service(arm, k, log)) as service:
                rerankers: Sequence[Reranker] = [trained.model if trained else service.parts.learned]
                if arm.ranker is not None:
                    rerankers = arm.rerankers(self.pipeline, Random(episode.task.id))
                if trained:
                    service.parts.loader.precedents = trained.precedents
                self._swap(service, arm, rerankers, lambda: (arm.signals, trained, service.clock.skipped))
                yield service
        finally:
            shutil.rmtree(folder)

    @contextmanager
    def practice(self, arm: Arm, k: int, log: Log) -> Iterator[EpisodeService]:
        """For all the episodes that an arm learns from. Call `begin` before each."""
        with closing(self._service(arm, k, log)) as service:
            self._swap(service, arm, [service.parts.learned], object)  # a new object each time, so nothing is shared
            yield service

    def _service(self, arm: Arm, k: int, log: Log) -> EpisodeService:
        own = {"k": k, "expose": "notes" if arm.sees == "notes" else "slate", "shadow": not arm.gated}
        return EpisodeService(replace(self.file, config=self.file.config.model_copy(update=own)), self.pipeline, log)

    def _swap(
        self, service: EpisodeService, arm: Arm, rerankers: Sequence[Reranker], setting: Callable[[], object]
    ) -> None:
        """Puts the arm's rerankers in the place of what a service has learned."""
        parts, proposer = service.parts, _SharedProposer(self.pipeline, arm, self._inventories, setting)
        swapped = [new for old in parts.serving.rerankers for new in (rerankers if old is parts.learned else [old])]
        recorder = _Recorder(service.decisions)
        parts.serving = replace(parts.serving, proposer=proposer, stages=(), rerankers=(*swapped, recorder))

    def trained(self, name: str, training: JsonObject) -> Trained:
        """Puts the result of an arm's practice into a log of its own. The caller closes that."""
        shutil.copytree(self._folder / "empty", folder := self._folder / digest(name))
        log, config = open_log(folder), self.file.config
        for number, events in enumerate(training.get("successes", ())):
            state = State(tuple(map(event_from_json, events)), (0.0,) * len(events))
            outcome = Outcome(trajectory_id=(id := f"t_{number}"), success=True)
            about: JsonObject = {"started_at": number, "task_key": None, "outcome": outcome}
            add_run(log.database, Trajectory(id, state=state), [], {}, self.file.redactor, **about)
        if text := training.get("model"):
            Registry(log.database).add(digest(text), {digest(text): ("learned", text)}, {}, 0.0, "manual", None)
        model = ServingModel(config, log, self.pipeline.model, self.pipeline.oversight.add_risks)
        return Trained(log, model, PrecedentFinder(self.file, log, self.pipeline.sources))

    def close(self) -> None:
        self.pipeline.close()

    def begin(self, episode: OpenEpisode, arm: Arm) -> None:
        """Gives the pipeline a new episode's tools and signals."""
        action_space = self.offer(episode)
        for name in self._write_signals(episode.signals if arm.signals else {}):
            source = self.pipeline.signals.source_of(name, self.file.config.signals[name])
            assert isinstance(source, TableSource)
            for reading in source.request((), time.monotonic()):
                reading.wait()
            if source.error:
                raise ConfigError(f"The signal {name} of the task {episode.task.id} cannot be read: {source.error}")
        for idle in () if self._task or episode.broken else unmatched(self.file.config, action_space):
            logger.warning("In the world's `settings`: %s: %s", idle["name"], idle["reason"])
        if episode.task.id != self._task:
            self._task = episode.task.id
            self._inventories.clear()

    def _write_signals(self, tables: Mapping[str, Sequence[JsonObject]]) -> list[str]:
        """Gives the names of those that have changed."""
        changed = []
        for name, signal in self.file.config.signals.items():
            if signal.file != self._folder / f"{name}.csv":
                continue
            if self._rows.get(name) != (text := canonical(rows := tables.get(name, []))):
                with (scratch := self._folder / "rows").open("w", newline="", encoding="utf-8") as file:
                    columns = dict.fromkeys([signal.key or "", *(column for row in rows for column in row)])
                    writer = csv.DictWriter(file, list(columns))
                    writer.writeheader()
                    writer.writerows(rows)
                scratch.replace(signal.file)
                self._rows[name] = text
                changed.append(name)
        return changed
