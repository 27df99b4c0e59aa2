"""The two kinds of work in a sweep. Each depends on its arguments alone, so it gives the same result anywhere."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rsta.core.values import JsonObject, compact
from rsta.learning.diagnose.attribution.verdicts import text_of
from rsta.taskcards.experiments.arms import Arm
from rsta.taskcards.experiments.lessons import TRAINING_K, lesson_of, train_on, with_training
from rsta.taskcards.experiments.plan import MOST_EPISODES, Plan
from rsta.taskcards.experiments.worker_cache import kept
from rsta.taskcards.sessions.session import Sitting
from rsta.taskcards.simulation.blame import blame
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.mechanics import draw
from rsta.taskcards.simulation.paired_case import PairedCase
from rsta.taskcards.simulation.perturbations import surface_of, without_risks
from rsta.taskcards.simulation.play import Played, Player
from rsta.taskcards.simulation.task_rewrites import rewritten_case
from rsta.taskcards.simulation.turns import COUNTS, TERMS
from rsta.taskcards.simulation.without_rsta import EVERY_STEP, Unaided
from rsta.taskcards.simulation.wordings import TRAINING
from rsta.taskcards.simulation.world_service import WorldService
from rsta.taskcards.simulation.world_session import WorldSession

FIRST_TESTED, _FIRST_TRAINED = MOST_EPISODES, 5 * MOST_EPISODES


class Cell(NamedTuple):
    """One condition of a sweep: an arm, a K and a slate length."""

    arm: str
    k: int | None
    length: int

    def id(self, number: int) -> str:
        return f"{self.arm}/k={self.k or 'all'}/length={self.length}/{number}"

    @property
    def inspected(self) -> int:
        return min(self.k or self.length, self.length)

    def heading(self, number: int) -> JsonObject:
        """The start of an episode's record."""
        return {"id": self.id(number), **self._asdict(), "episode": number}

    def copy_of(self, record: JsonObject) -> JsonObject:
        """An episode of the same arm, as this cell's."""
        heading = self.heading(record["episode"])
        verdict = record["verdict"] and record["verdict"] | {"trajectory_id": heading["id"]}
        return record | heading | {"verdict": verdict}


class Workbench:
    """A plan's world, services and arms in one process."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.world, self.agent = plan, plan.the_world(), plan.the_agent()
        self._folder = TemporaryDirectory(prefix="rsta-bench-")
        self._world_services: dict[tuple[bool, bool], WorldService] = {}
        self._arms: dict[str, Arm] = {}

    def _case(self, serial: int) -> Case:
        drawn = partial(draw, self.world, str(self.plan.seed), serial)
        if serial >= _FIRST_TRAINED:
            return drawn(TRAINING)
        return rewritten_case(drawn, self.plan.wordings, self.plan.rewrite)

    def paired_case(self, number: int, *, training: bool = False) -> PairedCase:
        serial = number + (_FIRST_TRAINED if training else FIRST_TESTED)
        return PairedCase(self.world, self._case(serial), f"{self.plan.seed} {serial}")

    @cached_property
    def _cases(self) -> list[Case]:
        tested = range(FIRST_TESTED, FIRST_TESTED + self.plan.episodes)
        return list(map(self._case, (*tested, *range(_FIRST_TRAINED, _FIRST_TRAINED + self.plan.train))))

    def world_service(self, signals: bool, risks: bool = True) -> WorldService:
        if (key := (signals, risks)) not in self._world_services:
            surface, folder = surface_of(self.world, self.plan.rewrite), Path(self._folder.name, f"{signals}-{risks}")
            surface = surface if risks else without_risks(surface)
            if self.plan.model:
                surface = replace(surface, settings=f"{surface.settings}\nmodel: {compact(str(self.plan.model))}\n")
            self._world_services[key] = WorldService(self.world, surface, self._cases, folder, signals=signals)
        return self._world_services[key]

    def arm(self, name: str, trained: JsonObject | None) -> Arm:
        if name not in self._arms:
            arm = self.plan.the_arm(name)
            if trained and trained.get("ranker"):
                arm = replace(arm, ranker=pickle.loads(trained["ranker"]))
            elif trained:
                arm = with_training(arm, trained, self.world_service(arm.signals, arm.risks))
            self._arms[name] = arm
        return self._arms[name]

    @contextmanager
    def sitting(self, number: int, cell: Cell, trained: Mapping[str, JsonObject]) -> Iterator[Sitting]:
        """One episode for a model."""
        arm, paired_case = self.arm(cell.arm, trained.get(cell.arm)), self.paired_case(number)
        session = WorldSession(paired_case, self.world_service(arm.signals, arm.risks), arm, cell.inspected)

        def record(measures: Mapping[str, float]) -> JsonObject:
            scored = _record(paired_case, session.played, arm, cell, number)
            return scored | {"measures": {**session.counts, **measures}}

        yield Sitting(session, record)

    def close(self) -> None:
        for world_service in self._world_services.values():
            world_service.close()
        self._folder.cleanup()


def train_arm(plan: Plan, name: str) -> tuple[str, JsonObject]:
    """A ranker of the researcher's learns from episodes played in the bundled order."""
    bench, arm = kept(Workbench, plan), plan.the_arm(name)
    world_service = bench.world_service(arm.signals, arm.risks)

    def play(number: int, under: Arm) -> Played:
        player = Player(bench.paired_case(number, training=True), world_service, under, bench.agent)
        return player.play(TRAINING_K, TRAINING_K)

    if arm.ranker is None:
        with TemporaryDirectory(prefix="rsta-bench-") as folder:
            return name, train_on(world_service, arm, play, plan.train, Path(folder))
    lessons = [lesson_of(world_service, play(number, replace(arm, ranker=None))) for number in range(plan.train)]
    arm.ranker.learn(lessons)  # type: ignore[union-attr]
    return name, {"ranker": pickle.dumps(arm.ranker)}


def play_case(plan: Plan, number: int, cells: Sequence[Cell], trained: Mapping[str, JsonObject]) -> list[JsonObject]:
    """Plays one case in each of the cells, and gives the episodes' records."""
    bench = kept(Workbench, plan)
    paired_case, players, records = bench.paired_case(number), {}, list[JsonObject]()
    for cell in cells:
        arm = bench.arm(cell.arm, trained.get(cell.arm))
        if not arm.has_k and (same := next((one for one in records if one["arm"] == cell.arm), None)):
            records.append(cell.copy_of(same))
        elif plan.is_model_played:
            with bench.sitting(number, cell, trained) as sitting:
                records.append(sitting.record(plan.chat_agent().play(sitting.session)))
        else:
            if cell.arm not in players:
                kind = Player if arm.sees == "slates" else Unaided
                players[cell.arm] = kind(paired_case, bench.world_service(arm.signals, arm.risks), arm, bench.agent)
            records.append(_record(paired_case, players[cell.arm].play(cell.inspected, cell.length), arm, cell, number))
    return records


def _record(paired_case: PairedCase, played: Played, arm: Arm, cell: Cell, number: int) -> JsonObject:
    k = cell.inspected if arm.sees == "slates" else EVERY_STEP
    verdict = blame(cell.id(number), paired_case, played, k, gated=arm.gated) if played.failed else None
    record = cell.heading(number) | {"cohort": paired_case.case.cohort}
    record |= {"kind": paired_case.case.kind, "utility": round(paired_case.world.utility(played.ledger), 6)}
    record |= {name: round(float(played.ledger.get(name, 0)), 6) for name in (*TERMS, *COUNTS)}
    record |= {"task": paired_case.case.task, "steps": list(_steps(played))}
    return record | {"verdict": verdict and verdict.model_dump(exclude={"slate_id", "steps"})}


def _steps(played: Played) -> Iterator[JsonObject]:
    for beat in played.beats:
        taken, reply = beat.chosen, beat.reply
        answer = {"held": beat.held or None, "result": reply.result, "said": reply.said, "approved": reply.approved}
        answer["by"] = None if taken is None or not (way := beat.inventory.steps[taken].delegate) else way.key
        yield {
            "taken": "stop" if taken is None else text_of(beat.inventory.steps[taken]),
            "place": None if taken is None else beat.order.index(taken) + 1,
            "inventory": len(beat.order),
        } | {name: value for name, value in answer.items() if value is not None}
