"""rsta index"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from rsta.core.errors import ConfigError
from rsta.frontends.cli.options import ConfigOption, JsonOption, ToolsOption
from rsta.frontends.cli.output import print_json, say

if TYPE_CHECKING:
    from rsta.pipeline import LivePipeline


def index(config: ConfigOption = None, tools: ToolsOption = None, as_json: JsonOption = False) -> None:
    """Fetch the encoder and index tools and items now, so that the first slate need not do without."""
    with indexed_pipeline(config, tools) as pipeline:
        action_space = pipeline.sources.current()
        troubles = [source.trouble for source in (*pipeline.sources.tools, *pipeline.sources.items) if source.trouble]
        _, warning = pipeline.indexer.encoder_for(action_space.catalog)
    if troubles:
        raise ConfigError("\n".join([*troubles, "What was indexed before is kept."]))
    counts = {
        "tools": len(action_space.catalog.tools),
        "items": sum(index.size for index in action_space.item_indexes),
        "set_aside": len(action_space.catalog.set_aside)
        + sum(len(index.skipped) for index in action_space.item_indexes),
    }
    if as_json:
        print_json(counts | {"warnings": [warning] if warning else []})
        return
    say(f"Indexed {counts['tools']:,} tools and {counts['items']:,} items.")
    if counts["set_aside"]:
        say(f"{counts['set_aside']:,} are set aside; rsta doctor names them.", "yellow")
    if warning:
        say(f"Warning: {warning}", "yellow")


@contextmanager
def indexed_pipeline(config: Path | None, tools: list[Path] | None) -> Iterator["LivePipeline"]:
    """With every source read and encoded, however long that takes. Progress goes to stderr."""
    from rsta.config.loader import load_config
    from rsta.wiring import build_pipeline

    with closing(build_pipeline(load_config(config), tools or [])) as pipeline:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:
            pipeline.finish_indexing(Reporter(bars))
        yield pipeline


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Short work needs none."""
    start = time.monotonic()
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:
        report = Reporter(bars)
        yield lambda *state: report(*state) if time.monotonic() - start > 3 else None


class Reporter:
    """Shows the progress of indexing.

    Bars on a terminal; in a log, a line for each tenth.
    """

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tenths: dict[str, int] = {}

    def __call__(self, title: str, done: int, total: int) -> None:
        task = next((task.id for task in self._bars.tasks if task.description == escape(title)), None)
        self._bars.update(
            self._bars.add_task(escape(title)) if task is None else task, completed=done, total=total or None
        )
        tenth = 10 * done // max(total, 1)
        if self._bars.disable and tenth > self._tenths.get(title, 0):
            self._tenths[title] = tenth
            print(f"{title}: {done:,} of {total:,}", file=sys.stderr)
