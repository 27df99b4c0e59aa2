"""What a sweep is to run. It is plain data, so any process can do any part."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from rsta.config.classes import load_class
from rsta.core.errors import ConfigError, RequestError, did_you_mean
from rsta.core.values import JsonObject, digest
from rsta.rankers.model import Model
from rsta.taskcards.environments import ENVIRONMENTS
from rsta.taskcards.environments.black_box import is_black_box
from rsta.taskcards.experiments.arms import ARMS, Arm
from rsta.taskcards.sessions.chat_loop import ChatAgent
from rsta.taskcards.simulation.agents import AGENTS
from rsta.taskcards.simulation.perturbations import REWRITES
from rsta.taskcards.simulation.task_rewrites import TASK_REWRITES
from rsta.taskcards.simulation.views import Agent
from rsta.taskcards.simulation.wordings import SHARES, TEST
from rsta.taskcards.simulation.world import World
from rsta.taskcards.worlds import WORLDS

MOST_EPISODES = 100_000
LLM, OUTSIDE = "llm", "outside"
"""The agents that plan for themselves: the bench's chat model, and whoever `rsta play` serves."""
_FLAGS = {"world": "--world", "agent": "--agent", "arm": "--ranker"}


@dataclass(frozen=True)
class Plan:
    """The world, arms, cells and episodes of a sweep."""

    world: str
    arms: tuple[str, ...]
    ks: tuple[int | None, ...] = (2,)
    """None stands for the whole slate."""
    lengths: tuple[int, ...] = (10,)
    episodes: int = 200
    seed: int = 0
    agent: str = "noisy"
    train: int = 300
    """The episodes that each learned arm gets."""
    rewrite: str | None = None
    folder: str = field(default_factory=lambda: str(Path.cwd()))
    """Where a `module:Class` is looked for first."""
    wordings: str = TEST
    """The share of the world's wordings that the played cases have."""
    model: Path | None = None
    """The ranker's file, in place of the bundled one or the world's own."""
    config: Path | None = None
    """The rsta.yaml whose `llm` is the agent."""
    player: str | None = None
    """The name of an outside agent."""

    def fitted(self) -> Self:
        """With the usual arms if it names none."""
        return replace(self, arms=self.arms or tuple(name for name, arm in ARMS.items() if arm.sees != "notes"))

    def check(self) -> None:
        """Raises before any work is done."""
        self.the_world()
        self.the_agent()
        self.check_cells(least_episodes=2)
        if noting := [name for name in self.arms if self.the_arm(name).sees == "notes"]:
            raise RequestError(f"The arm {noting[0]} needs a black-box world. `rsta worlds list` names some.")
        if self.rewrite is not None and self.rewrite not in (rewrites := {**REWRITES, **TASK_REWRITES}):
            raise RequestError(_unknown("rewrite", self.rewrite, rewrites))
        if self.wordings not in SHARES:
            raise RequestError(_unknown("share of wordings", self.wordings, dict.fromkeys(SHARES)))

    def check_cells(self, least_episodes: int) -> None:
        """What must hold in any kind of world."""
        self.agents_identity()
        if not self.arms:
            raise RequestError(f"Name at least one arm. Known: {', '.join(ARMS)}.")
        if (most := max(k or 0 for k in self.ks)) > max(self.lengths):
            raise RequestError(f"An agent cannot inspect {most} steps of {max(self.lengths)}. Raise --length.")
        for arm in map(self.the_arm, self.arms):
            if arm.sees == "notes" and not self.is_model_played:
                raise RequestError(f"A scripted agent reads no notes. For that arm, use --agent {LLM} or `rsta play`.")
            if arm.oracle and self.agent == OUTSIDE:
                raise RequestError("The arm oracle would give the answers away, so it is not served. Use another.")
        for name, count, least in (("episodes", self.episodes, least_episodes), ("train", self.train, 0)):
            if not least <= count <= MOST_EPISODES:
                raise RequestError(f"--{name} must be from {least} to {MOST_EPISODES:,}, not {count}.")
        self.sources()

    @property
    def is_model_played(self) -> bool:
        return self.agent in (LLM, OUTSIDE)

    def agents_identity(self) -> str | None:
        """What tells agents of one name apart, such as the chat model."""
        if self.agent == OUTSIDE:
            return self.player
        return getattr(self.chat_agent() if self.agent == LLM else self.the_agent(), "identity", None)

    def sources(self) -> JsonObject:
        """What its episodes depend on besides its own fields."""
        return {
            "world's source": self.the_world().fingerprint,
            "encoder": os.environ.get("RSTA_ENCODER") or "off",
            "bundled model": Model.load(self.model).hash,
        }

    def sources_of_arms(self) -> dict[str, str | None]:
        return {name: source_of(self.the_arm(name)) for name in self.arms}

    def about(self) -> JsonObject:
        """The part of a report that is known before any episode."""
        return self.as_json() | {"arms": {name: self.the_arm(name).about for name in self.arms}}

    def as_json(self) -> JsonObject:
        own = {name: getattr(self, name) for name in ("world", "agent", "episodes", "train", "seed")}
        own |= {"played_by": f"The episodes were played by {self.agents_identity()}."} if self.is_model_played else {}
        return own | {"wordings": self.wordings if self.the_world().wordings else None}

    def the_world(self) -> World:
        return find_world(self.world, self.folder)

    def the_agent(self) -> Agent:
        """The one that chooses among entries. Where a model plays, that one practises for it."""
        name = Plan.agent if self.is_model_played else self.agent
        agent: Agent = _built("agent", name, AGENTS | {LLM: ""}, self.folder, "choose")
        return agent

    def chat_agent(self) -> ChatAgent:
        return ChatAgent(self.config)

    def the_arm(self, name: str) -> Arm:
        return find_arm(name, self.folder)


def find_arm(name: str, folder: str = ".") -> Arm:
    """The built-in arm of this name, or one for a user's `module:Class`."""
    if name in ARMS:
        return replace(ARMS[name], ranker=(ranker := ARMS[name].ranker) and type(ranker)())
    ranker = _built("arm", name, dict.fromkeys(ARMS, ""), folder, "rank", "score")
    return Arm(name, ranker=ranker, trains=hasattr(ranker, "learn"))


def source_of(arm: Arm) -> str | None:
    """Of a researcher's own arm, so that an edit is not taken for the same arm."""
    module = None if arm.name in ARMS else inspect.getmodule(arm.ranker)
    return digest(inspect.getsource(module))[:12] if module else None


def find_world(name: str, folder: str = ".") -> World:
    """The built-in world of this name, or a user's `module:Class`."""
    return _world_in(name, str(Path(folder).absolute()))


@cache
def _world_in(name: str, folder: str) -> World:
    if is_black_box(name, folder):
        raise RequestError(f"{name} is a black-box world, so this is not available. `rsta play` serves its episodes.")
    world = _built("world", name, WORLDS | ENVIRONMENTS, folder, "case")
    if not isinstance(world, World):
        raise ConfigError(f"{name} is no world. Derive it from rsta.taskcards.World.")
    if lacking := [one for one in ("case", "options", "settle") if getattr(type(world), one) is getattr(World, one)]:
        raise ConfigError(f"The world {name} lacks the method {lacking[0]}. Add it.")
    if not world.signatures:
        raise ConfigError(f"The world {name} has no tool. Mark a method with @tool.")
    return world


def _built(kind: str, name: str, known: Mapping[str, str], folder: str, *methods: str) -> Any:
    if name not in known and ":" not in name:
        raise RequestError(f"{_unknown(kind, name, known)} Name your own as {_FLAGS[kind]} module:Class.")
    found = load_class(known.get(name, name), Path(folder))
    if not any(callable(getattr(found, method, None)) for method in methods):
        needed = " or ".join(f"`{method}`" for method in methods)
        raise ConfigError(f"As a{'n' * (kind[0] == 'a')} {kind}, {name} needs the method {needed}. Add it.")
    try:
        return found()
    except TypeError as error:
        raise ConfigError(f"{name} cannot be built without arguments: {error}.") from None


def _unknown(kind: str, name: str, known: Mapping[str, object]) -> str:
    return f"There is no {kind} {name!r}.{did_you_mean(name, known)} Known: {', '.join(known)}."
