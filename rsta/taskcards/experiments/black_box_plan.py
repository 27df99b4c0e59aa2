"""What a sweep is to run in a black-box world."""

import os
from dataclasses import dataclass, replace

from rsta.core.errors import RequestError
from rsta.core.values import JsonObject
from rsta.rankers.model import Model
from rsta.taskcards.black_box.scripted import SCRIPTED
from rsta.taskcards.environments.black_box import BlackBox, find_black_box
from rsta.taskcards.environments.environment import Task
from rsta.taskcards.experiments.arms import Arm
from rsta.taskcards.experiments.plan import LLM, OUTSIDE, Plan

_ORACLE = "The answer key's next step comes first, and a write's check before it."
_SCRIPTED = (
    "The agent is scripted: it knows each task's answer key, and the figures show how far each arm's entries let it "
    "follow that. Under all-tools it finds every tool, and makes no check of its own accord."
)


@dataclass(frozen=True)
class BlackBoxPlan(Plan):
    """Its cases are the world's tasks, and `train` is the most episodes that an arm practises."""

    agent: str = "scripted"

    @property
    def black_box(self) -> BlackBox:
        return find_black_box(self.world, self.folder, self.model)

    def fitted(self) -> "BlackBoxPlan":
        """With no more episodes than the world has tasks, and with the usual arms if it names none."""
        can_learn = bool(self.train and self.practice())
        usual = [*["rsta"] * can_learn, "untrained", "tool-search", "all-tools"]
        usual += ["oracle"] if self.agent in SCRIPTED else ["notes"] * can_learn
        return replace(self, arms=self.arms or tuple(usual), episodes=min(self.episodes, len(self.tasks())))

    def tasks(self) -> list[Task]:
        return self.black_box.tested(self.seed)

    def practice(self) -> list[tuple[Task, bool]]:
        """Each episode's task, and whether the agent makes the key's checks. One that has any is played both ways."""
        first = [(task, at % 2 == 0) for at, task in enumerate(self.black_box.practised(self.seed)) if task.key]
        again = [(task, not careful) for task, careful in first if any(step.check for step in task.key)]
        return [*first, *again][: self.train]

    def check(self) -> None:
        if self.agent not in (*SCRIPTED, LLM, OUTSIDE):
            raise RequestError(
                f"The agent {self.agent} is not available in {self.world}: it needs a planner, and a black-box world "
                f"has none. Use {', '.join(SCRIPTED)} or {LLM}, or serve the episodes with `rsta play`."
            )
        if self.rewrite is not None or self.wordings != Plan.wordings:
            raise RequestError(
                f"Rewrites and --wordings are not available in {self.world}: the bench cannot look into a black-box "
                "world to reword it. Use a simulated one."
            )
        self.check_cells(least_episodes=1)
        for arm in map(self.the_arm, self.arms):
            if arm.trains and self.train and not self.practice():
                raise RequestError(
                    f"The arm {arm.name} is not available in {self.world}, which has no task with a key that is "
                    "`for_training`. Use the arm untrained, or --train 0."
                )
            if arm.oracle and self.agent not in SCRIPTED:
                raise RequestError("The arm oracle would show the answer key to a model. Use a scripted agent for it.")
        if self.agent in SCRIPTED and (bare := [task.id for task in self.tasks()[: self.episodes] if not task.key]):
            raise RequestError(f"The task {bare[0]} has no `key`, which a scripted agent needs. Use --agent {LLM}.")

    def the_arm(self, name: str) -> Arm:
        arm = super().the_arm(name)
        return replace(arm, about=_ORACLE) if arm.oracle else arm

    def as_json(self) -> JsonObject:
        world, is_scripted = self.black_box, self.agent in SCRIPTED
        own = {name: getattr(self, name) for name in ("world", "agent", "episodes", "seed")}
        practised = len(self.practice()) if any(self.the_arm(name).trains for name in self.arms) else 0
        encoder = os.environ.get("RSTA_ENCODER") or world.encoder
        return own | {
            "train": practised,
            "wordings": None,
            "black_box": True,
            "encoder_off": str(encoder).lower() in ("off", "false"),
            "played_by": _SCRIPTED if is_scripted else f"The episodes were played by {self.agents_identity()}.",
            "model": world.model and str(world.model),
            "warnings": list(world.warnings),
        }

    def agents_identity(self) -> str | None:
        return None if self.agent in SCRIPTED else super().agents_identity()

    def sources(self) -> JsonObject:
        return {
            "world's source": self.black_box.fingerprint,
            "encoder": os.environ.get("RSTA_ENCODER") or "the world's",
            "bundled model": Model.load(self.black_box.model).hash,
        }
