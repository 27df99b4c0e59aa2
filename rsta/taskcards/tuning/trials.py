"""Plays episodes under a bundle and has them judged. Each is kept at once, so a run that was cut short resumes."""

import json
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from rsta.config.file import ConfigFile
from rsta.config.rubrics import RubricFile
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject, canonical, compact, digest
from rsta.learning.diagnose.judging.evidence import JudgeEvidence
from rsta.learning.diagnose.judging.grading import Grade, Judge
from rsta.service import Service
from rsta.store.database import Database
from rsta.store.hand_offs import hand_offs_of
from rsta.store.history import headings, one_recorded, recorded
from rsta.store.log import Log
from rsta.taskcards.tuning.bundles import Bundle, configured
from rsta.wiring import build_pipeline


class Simulator(Protocol):
    """Plays one episode of a team against a service."""

    def play(self, service: Service, seed: str, logged: Sequence[JsonObject]) -> str:
        """Plays one task against the service, and gives its `trajectory_id`."""


class TrialEpisode(NamedTuple):
    """An episode to play: its seed, and any logged conversation that it follows."""

    seed: str
    logged: Sequence[JsonObject] = ()


class GradedEpisode(NamedTuple):
    """An episode that was played, with its grade and an account of it."""

    grade: Grade | None
    """None if a delegate or the judge could not be heard."""
    story: str


def logged_episodes(log: Log, most: int) -> list[TrialEpisode]:
    """The latest of each principal, so that nobody is both tuned on and held out."""
    found: dict[str, TrialEpisode] = {}
    for record in recorded(log, headings(log)[: 20 * most], time.time()):
        seed = str(record.principal.get("id", record.heading.id))
        found.setdefault(seed, TrialEpisode(seed, [event.as_json() for event in record.events]))
    return list(found.values())[:most]


class Trials:
    """Plays and grades episodes under a bundle, and keeps the results."""

    def __init__(
        self, file: ConfigFile, rubric: RubricFile, judge: Judge, simulator: Simulator, journal: Path, basis: str
    ) -> None:
        """`basis` names the simulator."""
        self._file, self._judge, self._simulator, self._journal = file, judge, simulator, journal
        self._basis, self._kept = rubric.hash + basis, dict[str, GradedEpisode]()
        self.used: set[str] = set()
        """The episodes that this run has needed, whether it played them or found them kept."""
        self.on_episode: Callable[[], None] = lambda: None
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            with suppress(ValueError):  # the last may be half written
                key, grade, story = json.loads(line)
                self._kept[key] = GradedEpisode(Grade(**grade), story)

    def run(self, bundle: Bundle, episodes: Sequence[TrialEpisode]) -> list[GradedEpisode]:
        keys = [digest(self._basis + canonical([bundle, episode])) for episode in episodes]
        self.used.update(key for key in keys if key in self._kept)
        if new := {key: episode for key, episode in zip(keys, episodes, strict=True) if key not in self._kept}:
            file = configured(self._file, bundle)
            with tempfile.TemporaryDirectory() as scratch, self._journal.open("a", encoding="utf-8") as journal:
                log = Log(Database(Path(scratch, "rsta.sqlite")))
                with Service(file, build_pipeline(file, []), log) as service:
                    service.pipeline.finish_indexing(lambda *_: None)
                    for key, episode in new.items():
                        played = self._kept[key] = self._play(service, log, episode)
                        if played.grade:
                            print(
                                f"\n{compact([key, played.grade.model_dump(), played.story])}",
                                end="",
                                file=journal,
                                flush=True,
                            )
                        self.used.add(key)
                        self.on_episode()
        return [self._kept[key] for key in keys]

    def _play(self, service: Service, log: Log, episode: TrialEpisode) -> GradedEpisode:
        id = self._simulator.play(service, episode.seed, episode.logged)
        if not isinstance(id, str) or not (found := headings(log, id)):
            raise ConfigError("The simulator's `play` must return the `trajectory_id` of the task that it played.")
        record = one_recorded(log, found[0], time.time())
        unheard = any(one.status in ("unreachable", "garbled") for one in hand_offs_of(log.database, id))
        grade = self._judge.grade(record)
        is_whole = not unheard and grade.score is not None
        return GradedEpisode(grade if is_whole else None, "\n".join(JudgeEvidence.of(record).lines.values())[:4_000])
