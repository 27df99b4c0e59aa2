"""A sweep's two kinds of work in a black-box world: an arm's practice, and one task in each cell."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from rsta.core.state import Step
from rsta.core.values import JsonObject
from rsta.learning.train.training import try_out
from rsta.taskcards.black_box.advisers import Adviser, Oracle, Search, Slates
from rsta.taskcards.black_box.episode import OpenEpisode
from rsta.taskcards.black_box.gateway import EpisodeService, Gateway, Trained
from rsta.taskcards.black_box.scripted import SCRIPTED, Practising
from rsta.taskcards.black_box.toolsets import PlainSession, SearchSession, through_the_gateway
from rsta.taskcards.experiments.arms import Arm, moment_of
from rsta.taskcards.experiments.black_box_plan import BlackBoxPlan
from rsta.taskcards.experiments.jobs import Cell
from rsta.taskcards.experiments.lessons import TRAINING_K
from rsta.taskcards.experiments.worker_cache import kept
from rsta.taskcards.sessions.session import Sitting
from rsta.taskcards.simulation.turns import TERMS
from rsta.taskcards.simulation.views import Lesson
from rsta.wiring import open_log


class BlackBoxBench:
    """A plan's world, gateways and arms in one process."""

    def __init__(self, plan: BlackBoxPlan) -> None:
        self.plan, self._stack = plan, ExitStack()
        self._folder = Path(self._stack.enter_context(TemporaryDirectory(prefix="rsta-bench-")))
        self.process = self._stack.enter_context(closing(plan.black_box.start()))
        self._tasks = plan.tasks()
        self._gateways: dict[bool, Gateway] = {}
        self._arms: dict[str, tuple[Arm, Trained | None]] = {}

    def gateway(self, arm: Arm) -> Gateway:
        if arm.risks not in self._gateways:
            gateway = Gateway(self.plan.black_box, self._folder / str(arm.risks), risks=arm.risks)
            self._gateways[arm.risks] = self._stack.enter_context(closing(gateway))
        return self._gateways[arm.risks]

    def arm(self, name: str, trained: Mapping[str, JsonObject]) -> tuple[Arm, Trained | None]:
        if name not in self._arms:
            arm, learned = self.plan.the_arm(name), None
            if (training := trained.get(arm.trained_as or name)) and training.get("ranker"):
                arm = replace(arm, ranker=pickle.loads(training["ranker"]))
            elif training:
                learned = self.gateway(arm).trained(name, training)
                self._stack.callback(learned.log.database.close)
            self._arms[name] = arm, learned
        return self._arms[name]

    def play(self, number: int, cell: Cell, trained: Mapping[str, JsonObject]) -> JsonObject:
        """With the plan's own agent."""
        if self.plan.agent not in SCRIPTED:
            with self.sitting(number, cell, trained) as sitting:
                return sitting.record(self.plan.chat_agent().play(sitting.session))
        (arm, learned), episode = self.arm(cell.arm, trained), OpenEpisode(self.process, self._tasks[number])
        gateway = self.gateway(arm)
        with ExitStack() as stack:
            if arm.oracle or arm.sees in ("all", "search"):
                adviser = (Oracle if arm.oracle else Search if arm.sees == "search" else Adviser)(gateway, episode)
            else:
                service = stack.enter_context(gateway.service(episode, arm, cell.length, learned))
                adviser = Slates(gateway, episode, service)
            SCRIPTED[self.plan.agent](episode, adviser, cell.inspected).play()
        return self._record(episode, number, cell)

    @contextmanager
    def sitting(self, number: int, cell: Cell, trained: Mapping[str, JsonObject]) -> Iterator[Sitting]:
        """One episode for a model. Its slates have K entries."""
        (arm, learned), episode = self.arm(cell.arm, trained), OpenEpisode(self.process, self._tasks[number])
        gateway = self.gateway(arm)

        def record(measures: Mapping[str, float]) -> JsonObject:
            episode.measures |= {"lookups": episode.counts["lookups"], **measures}
            return self._record(episode, number, cell)

        if arm.sees == "all":
            yield Sitting(PlainSession(gateway, episode), record)
        elif arm.sees == "search":
            yield Sitting(SearchSession(gateway, episode, cell.inspected), record)
        else:
            with (
                gateway.service(episode, arm, cell.inspected, learned) as service,
                through_the_gateway(gateway, episode, service) as session,
            ):
                yield Sitting(session, record)

    def close(self) -> None:
        self._stack.close()

    def _record(self, episode: OpenEpisode, number: int, cell: Cell) -> JsonObject:
        weights = next(iter(self._gateways.values())).file.config.weights
        return cell.heading(number) | episode.score(cell.id(number), weights)


def train_arm(plan: BlackBoxPlan, name: str) -> tuple[str, JsonObject]:
    """Plays the practice on one log, with outcomes, and has `rsta train`'s own code learn from that."""
    bench, arm = kept(BlackBoxBench, plan), plan.the_arm(name)
    gateway, successes, lessons, broken = bench.gateway(arm), [], [], []
    with TemporaryDirectory(prefix="rsta-bench-") as folder, closing((log := open_log(Path(folder))).database):
        with gateway.practice(replace(arm, ranker=None), TRAINING_K, log) as service:
            for task, careful in plan.practice():
                gateway.begin(episode := OpenEpisode(bench.process, task), arm)
                service.decisions.clear()
                agent = Practising(episode, slates := Slates(gateway, episode, service), TRAINING_K, careful=careful)
                agent.play()
                record = episode.score(task.id, gateway.file.config.weights)
                if episode.broken or not slates.slate:
                    broken.append(task.id)
                    continue
                terms = {term: record[term] for term in TERMS}
                success, taken = terms.pop("completion") >= 1, agent.sayings_followed
                service.report_outcome(slates.slate.trajectory_id, success, taken=taken, **terms)
                successes += [[event.as_json() for event in episode.events]] if success else []
                lessons += [_lesson(episode, service, record)] if arm.ranker else []
        if arm.ranker is not None:
            arm.ranker.learn(lessons)  # type: ignore[union-attr]
            return name, {"ranker": pickle.dumps(arm.ranker)}
        learned, reason = try_out(log, gateway.file)
    if broken:
        reason += f" The world broke in {len(broken)} of its episodes, which were left out: {', '.join(broken[:10])}."
    return name, {"reason": reason, "model": learned and learned.text, "successes": successes}


def play_case(
    plan: BlackBoxPlan, number: int, cells: Sequence[Cell], trained: Mapping[str, JsonObject]
) -> list[JsonObject]:
    """Plays one task in each of the cells, and gives the episodes' records. An arm that has no K is played once."""
    bench, records = kept(BlackBoxBench, plan), list[JsonObject]()
    for cell in cells:
        arm = bench.arm(cell.arm, trained)[0]
        same = (one for one in records if one["arm"] == cell.arm and (arm.oracle or not arm.has_k))
        earlier = next(same, None)
        records.append(cell.copy_of(earlier) if earlier else bench.play(number, cell, trained))
    return records


def _lesson(episode: OpenEpisode, service: EpisodeService, record: JsonObject) -> Lesson:
    moments, taken = [], []
    for ranking, state in service.decisions:
        moment, _ = moment_of(ranking, state, Random(episode.task.id))
        made = next(iter(episode.events[len(state.events) :]), None)
        like = [at for at, step in enumerate(moment.steps) if isinstance(made, Step) and step.object == made.object]
        moments.append(moment)
        taken.append(min(like, key=lambda at: moment.steps[at].mode != "act", default=None))
    return Lesson(moments, taken, {name: record[name] for name in TERMS}, record["utility"])
