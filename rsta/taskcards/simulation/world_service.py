"""A world behind the real pipeline: what the service has heard of an episode, and its ranking for that."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from rsta.candidates.context import Context
from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.core.approvals import Approval
from rsta.core.authority import LOCAL
from rsta.core.errors import ConfigError
from rsta.core.inventory import Candidate, Ranking
from rsta.core.ledger import Ledger
from rsta.core.state import Event, Question, State, Step, Utterance
from rsta.oversight.checkup import unmatched
from rsta.taskcards.simulation.cases import Case
from rsta.taskcards.simulation.delegates import with_every_way
from rsta.taskcards.simulation.mechanics import WorldReply
from rsta.taskcards.simulation.moves import STOP, Move
from rsta.taskcards.simulation.perturbations import Perturbation
from rsta.taskcards.simulation.service_files import write_service
from rsta.taskcards.simulation.world import World
from rsta.wiring import build_pipeline

START = 1_900_000_000.0
"""Episodes run on a clock of their own, so that they repeat exactly."""
_A_WAIT, _A_DAY = 3_600.0, 86_400.0


@dataclass(frozen=True)
class Heard:
    """What the service has heard of an episode so far."""

    state: State
    approvals: tuple[Approval, ...] = ()

    @classmethod
    def at_first(cls, case: Case) -> "Heard":
        return cls(State((Utterance("principal", case.task),), (START,), now=START))

    @property
    def key(self) -> object:
        return self.state.events, self.state.now, repr(self.state.questions), tuple(one.id for one in self.approvals)


class WorldService:
    """Ranks the steps of a world with the real pipeline."""

    def __init__(
        self, world: World, surface: Perturbation, cases: Iterable[Case], folder: Path, *, signals: bool
    ) -> None:
        self.world, self._surface, self._own_names = world, surface, surface.own_names
        path = write_service(folder, surface, cases, signals=signals)
        try:
            self.file = load_config(path)
            _check_signals(self.file, signals)
            self.pipeline = build_pipeline(self.file, [])
        except ConfigError as error:
            # The user never wrote that file, and its lines are not theirs.
            words = re.sub(rf"{re.escape(str(path))}(, line \d+)?: ", "", str(error))
            if lacking := re.search(r"no file \S*?([^/\\]+)\.csv", words):
                words = f"no case has rows for the signal {lacking[1]}. Give them as `signals` of the Case."
            raise ConfigError(f"In the world's `settings`: {words}") from None
        self.action_space = self.pipeline.sources.current()
        self.pipeline.indexer.finish(self.action_space.catalog)
        if idle := unmatched(self.file.config, self.action_space):
            self.close()
            raise ConfigError(f"In the world's `settings`: {idle[0]['name']}: {idle[0]['reason']}")

    def context(self, heard: Heard) -> Context:
        return Context(heard.state, self.action_space, Ledger(approvals=heard.approvals))

    def rank(self, heard: Heard) -> Ranking:
        return with_every_way(self.pipeline.rank(self.context(heard)), self.file.config.delegates)

    def served_name(self, tool: str) -> str:
        """Of one of the world's tools, after any rewrite."""
        return self._surface.names.get(tool, tool)

    def move_of(self, step: Candidate) -> Move:
        if step.mode in ("finish", "abstain"):
            return STOP
        if step.mode == "defer":
            return Move("wait")
        tool = self._own_names.get(step.object or "", "")
        if step.mode == "ask" and step.missing:
            return Move.of("ask", tool, **dict.fromkeys(step.missing))
        fields = self.world.signatures[tool].model_fields if tool else {}
        given = {name: v for name, v in step.parameters.items() if name not in fields or v != fields[name].default}
        if step.mode in ("ask", "escalate"):
            return Move.of("confirm" if step.mode == "ask" else "escalate", tool, **given)
        call = Move.of("call", tool, **given)
        return call.by(*step.delegate.members, protocol=step.delegate.protocol) if step.delegate else call

    def after(self, heard: Heard, step: Candidate, reply: WorldReply) -> Heard:
        """The agent reports each call and each answer, as `observed` and `said` would."""
        state, approvals, object = heard.state, heard.approvals, step.object or ""
        now, questions = state.now + (_A_WAIT if step.mode == "defer" else 1.0), state.questions
        events: list[Event] = []
        if reply.result is not None:
            events.append(Step(object, step.parameters, reply.result))
        if reply.said is not None:
            questions += (Question(object, step.parameters, len(state.events), list(step.missing)),)
            events.append(Utterance("principal", reply.said))
        if reply.approved is not None:
            approvals += (_decided(step, reply.approved, now),)
        times = (*state.times, *[now] * len(events))
        return Heard(
            replace(state, events=(*state.events, *events), times=times, questions=questions, now=now), approvals
        )

    def close(self) -> None:
        self.pipeline.close()


def _check_signals(file: ConfigFile, in_use: bool) -> None:
    for name, signal in file.config.signals.items():
        if not in_use and signal.default is None:
            raise ConfigError(f"the signal {name} needs a `default`, which is what an arm without signals sees.")


def _decided(step: Candidate, approved: bool, now: float) -> Approval:
    return Approval(
        id=f"{now} {step.object} {step.parameters} {approved}",
        kind="approval",
        status="approved" if approved else "rejected",
        object=step.object or "",
        parameters=step.parameters,
        rules=list(step.requires),
        reasons=[],
        delegate=step.delegate.id if step.delegate else "approver",
        caller_id=LOCAL,
        principal_id=None,
        trajectory_id="",
        created_at=now,
        expires_at=now + _A_DAY,
        decided_at=now,
    )
