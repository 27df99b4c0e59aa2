"""Tells the formats apart by content, record by record, and gives each run in the runs format."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rsta.candidates.message_forms import is_message
from rsta.core.shapes import first
from rsta.core.values import Json, canonical, digest
from rsta.learning.ingest.importing import chats, otlp, tau2
from rsta.learning.ingest.importing.records import records
from rsta.learning.ingest.importing.runs import ImportProblem, UncheckedRun
from rsta.learning.ingest.importing.span_files import is_export, spans_of
from rsta.learning.ingest.importing.spans import Span

_UNKNOWN = (
    "It is no run. Give an object with `messages`, a `request` with its `response`, "
    "tau2's `simulations`, OTLP's `resourceSpans`, or a trace of Jaeger's."
)
_DEEPEST_LIST = 3


def runs_in(path: Path) -> Iterator[UncheckedRun | ImportProblem]:
    """Raises ConfigError if the file as a whole cannot be read."""
    alike: Counter[str] = Counter()
    found = None
    for found in _Reader().read(path):
        if isinstance(found, UncheckedRun) and found.run.get("id") in (None, ""):
            # Equal runs without ids are still several, and may have ended differently.
            alike[key := digest(canonical([found.run.get("task_id"), found.run["messages"]]))] += 1
            found.run["id"] = f"unnamed {alike[key]}"
        yield found
    if found is None:
        yield ImportProblem(str(path), "It holds no run: no conversation, and no span of a model or a tool.")


class _Reader:
    def __init__(self) -> None:
        self._pieces = chats.Pieces()
        self._spans: list[Span] = []

    def read(self, path: Path) -> Iterator[UncheckedRun | ImportProblem]:
        for record in records(path):
            yield from [record] if isinstance(record, ImportProblem) else self._record(*record)
        yield from self._pieces.found()
        yield from otlp.runs_of(str(path), self._spans)

    def _record(self, place: str, record: Json, depth: int = 0) -> Iterator[UncheckedRun | ImportProblem]:
        if isinstance(record, list) and any(map(is_message, record)):
            record = {"messages": record}
        if isinstance(record, list) and depth < _DEEPEST_LIST:
            for number, entry in enumerate(record, 1):
                yield from self._record(f"{place}, entry {number}", entry, depth + 1)
        elif not isinstance(record, dict):
            yield ImportProblem(place, _UNKNOWN)
        elif tau2.is_results(record):
            yield from tau2.simulations(place, record)
        elif is_export(record):
            try:
                self._spans += list(spans_of(record))
            except (ValueError, TypeError, OverflowError, RecursionError):
                yield ImportProblem(
                    place, "A span has a time or an `intValue` that is no whole number. Export it again."
                )
        elif self._pieces.add_pair(place, record):
            return
        elif run := chats.conversation(record):
            yield UncheckedRun(place, run)
        elif isinstance(listed := first(record, "runs", "conversations", "data"), list):
            yield from self._record(place, listed, depth)
        elif not self._pieces.add_message(place, record):
            yield ImportProblem(place, _UNKNOWN)
