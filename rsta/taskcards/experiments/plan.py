"""What a sweep is to run. It is plain data, so any process can do any part."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from rsta.config.classes import load_class
from rsta.core.errors import ConfigError, RequestError, did_you_mean
from rsta.core.values import JsonObject, digest
from rsta.taskcards.experiments.arms import ARMS, Arm
from rsta.taskcards.simulation.agents import AGENTS
from rsta.taskcards.simulation.perturbations import REWRITES
from rsta.taskcards.simulation.task_rewrites import TASK_REWRITES
from rsta.taskcards.simulation.views import Agent
from rsta.taskcards.simulation.wordings import SHARES, TEST
from rsta.taskcards.simulation.world import World
from rsta.taskcards.worlds import WORLDS

MOST_EPISODES = 100_000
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

    def check(self) -> None:
        """Raises before any work is done."""
        self.the_world()
        self.the_agent()
        if not self.arms:
            raise RequestError(f"Name at least one arm. Known: {', '.join(ARMS)}.")
        if (most := max(k or 0 for k in self.ks)) > max(self.lengths):
            raise RequestError(f"An agent cannot inspect {most} steps of {max(self.lengths)}. Raise --length.")
        for name in self.arms:
            self.the_arm(name)
        if self.rewrite is not None and self.rewrite not in (rewrites := {**REWRITES, **TASK_REWRITES}):
            raise RequestError(_unknown("rewrite", self.rewrite, rewrites))
        if self.wordings not in SHARES:
            raise RequestError(_unknown("share of wordings", self.wordings, dict.fromkeys(SHARES)))
        for name, count, least in (("episodes", self.episodes, 2), ("train", self.train, 0)):
            if not least <= count <= MOST_EPISODES:
                raise RequestError(f"--{name} must be from {least} to {MOST_EPISODES:,}, not {count}.")

    def as_json(self) -> JsonObject:
        own = {name: getattr(self, name) for name in ("world", "agent", "episodes", "train", "seed")}
        return own | {"wordings": self.wordings if self.the_world().wordings else None}

    def the_world(self) -> World:
        return find_world(self.world, self.folder)

    def the_agent(self) -> Agent:
        agent: Agent = _built("agent", self.agent, AGENTS, self.folder, "choose")
        return agent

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
    world = _built("world", name, WORLDS, folder, "case")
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
