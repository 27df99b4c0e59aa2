"""Imports files of runs, and counts what became of them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from rsta.config.file import ConfigFile
from rsta.core.errors import ConfigError, RequestError
from rsta.core.values import JsonObject
from rsta.gateway.precedents import PrecedentFinder
from rsta.learning.ingest.importing.decisions import rebuild
from rsta.learning.ingest.importing.formats import runs_in
from rsta.learning.ingest.importing.inferred import InferredTools
from rsta.learning.ingest.importing.runs import ImportProblem, RecordedRun, UncheckedRun, checked
from rsta.pipeline import LivePipeline
from rsta.store.imports import add_run, imported_at, update_outcome
from rsta.store.log import Log

_WARNINGS_KEPT = 10
_INFERRED = (
    "{path} lists no tools, so {count} were inferred from its calls. "
    "What is learned fits serving better if you import with the real ones: add --tools FILE."
)


@dataclass
class ImportSummary:
    """Counts what an import added, changed and left out.

    The counts of decisions and outcomes are those of the new runs.
    """

    runs: int = 0
    decisions: int = 0
    successes: int = 0
    failures: int = 0
    without_outcome: int = 0
    unchanged: int = 0
    outcomes_updated: int = 0
    skipped: list[ImportProblem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def warn(self, warnings: Sequence[str]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))[:_WARNINGS_KEPT]


class Importer:
    """Reads files of recorded runs into the log."""

    def __init__(self, file: ConfigFile, pipeline: LivePipeline, log: Log, untimed: float | None = None) -> None:
        """`untimed` is the time of runs that state none. Default: now."""
        self._file, self._pipeline, self._database = file, pipeline, log.database
        self._untimed = time.time() if untimed is None else untimed
        self._precedents = PrecedentFinder(file, log, pipeline.sources)
        self.summary = ImportSummary()

    def import_files(
        self, paths: Sequence[Path], progress: Callable[[int, int], None] = lambda *_: None
    ) -> ImportSummary:
        """Reads the files twice, so that only one of them is in memory at a time."""
        surveys = [self._survey(path) for path in paths]
        done, total = 0, sum(count for count, _ in surveys)
        for path, (_, tools) in zip(paths, surveys, strict=True):
            if tools:
                self.summary.warn([_INFERRED.format(path=path, count=len(tools))])
            for found in _read(path):
                self._take(found, tools, self._precedents)
                done += 1
                progress(done, total)
        return self.summary

    def import_share(self, path: Path, share: int, shares: int) -> ImportSummary:
        """One of several processes takes its part. Runs of one id fall to one part, and so keep their order.

        They get no precedents, which would depend on how far the other processes have come.
        """
        tools = self._survey(path)[1]
        self.summary.warn([_INFERRED.format(path=path, count=len(tools))] if tools else [])
        for found in _read(path):
            if (crc32(ascii(found.run.get("id")).encode()) % shares if isinstance(found, UncheckedRun) else 0) == share:
                self._take(found, tools, None)
        return self.summary

    def _survey(self, path: Path) -> tuple[int, list[JsonObject]]:
        """How many records it has, and the tools for those of its runs that would otherwise have none."""
        count, inferred = 0, InferredTools()
        has_tools = bool(self._pipeline.sources.current().catalog.tools)
        for found in _read(path):
            count += 1
            if isinstance(found, UncheckedRun) and found.run.get("tools") is None and not has_tools:
                inferred.add(found)
        return count, inferred.definitions()

    def _take(
        self, found: UncheckedRun | ImportProblem, tools: list[JsonObject], earlier: PrecedentFinder | None
    ) -> None:
        if isinstance(found, ImportProblem):
            self.summary.skipped.append(found)
            return
        lacking = {"tools": tools} if tools and found.run.get("tools") is None else {}
        try:
            self._add(checked(found.run | lacking), found.place, earlier)
        except RequestError as error:
            self.summary.skipped.append(ImportProblem(found.place, str(error)))

    def _add(self, run: RecordedRun, place: str, earlier: PrecedentFinder | None) -> None:
        summary, outcome = self.summary, run.ending()
        if (at := imported_at(self._database, run.trajectory_id)) is not None:
            if run.time is None and not summary.runs:
                self._untimed = at  # a resumed import ends as an unbroken one would have
            changed = outcome is not None and update_outcome(self._database, outcome)
            if changed:
                self._precedents.changed(run.trajectory_id)
            summary.outcomes_updated += changed
            summary.unchanged += not changed
            return
        at = self._untimed if run.time is None else run.time
        built = rebuild(self._file, self._pipeline, run, at, earlier)
        parts = built.trajectory, built.decisions, built.referred
        if not add_run(
            self._database, *parts, self._file.redactor, started_at=at, task_key=run.task_id, outcome=outcome
        ):
            summary.unchanged += 1
            return
        success = outcome and outcome.success
        if success:
            self._precedents.changed(run.trajectory_id)
        summary.runs += 1
        summary.decisions += len(built.decisions)
        summary.successes += success is True
        summary.failures += success is False
        summary.without_outcome += success is None
        summary.warn([f"{place}: {text}" if "messages." in text else text for text in built.warnings])


def _read(path: Path) -> Iterator[UncheckedRun | ImportProblem]:
    try:
        yield from runs_in(path)
    except ConfigError as error:
        yield ImportProblem(str(path), str(error))
