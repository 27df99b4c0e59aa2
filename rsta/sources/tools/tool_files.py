"""A tool list or an OpenAPI document, read again when it changes."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rsta.config.sources import SourceConfig
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.core.files.reloading import Reloader, file_stamp
from rsta.core.tools import SetAside
from rsta.core.values import Json
from rsta.sources.tools.listings import Listing, read_listing
from rsta.sources.tools.tool_lists import entry_name, read_tool_file, with_prefix

if TYPE_CHECKING:
    from rsta.sources.upstreams.api import Api

logger = logging.getLogger(__name__)


class ToolFile:
    """The tools in one file. A version of it that cannot be read leaves the last good tools in use."""

    loading = False

    def __init__(self, path: Path, source: SourceConfig | None = None) -> None:
        self.name = path.name
        self.settings = source or SourceConfig(tools=path)
        self.label = self.settings.prefix or path.stem
        self.on_change: Callable[[], None] = lambda: None
        self._path = path.absolute()
        self._reloader = Reloader(self._reload, _report, file_stamp(path))
        self.listing = self._read()
        self.runner: Api | None = None
        if self.settings.base_url:
            from rsta.sources.upstreams import api

            self.runner = api.Api(self.label, self.settings, lambda name: self.listing.by_name.get(name))

    def _read(self) -> Listing:
        settings, prefix = self.settings, self.settings.prefix
        entries, skipped = self._operations() if settings.base_url else read_tool_file(self._path)
        entries = [entry for entry in entries if settings.offers(entry_name(entry) or "", prefix)]
        named = [with_prefix(entry, prefix) for entry in entries] if prefix else entries
        # The outline in `outputSchema` is too loose for a client to check results against.
        originals = {
            served["name"]: {key: value for key, value in entry.items() if key not in ("_meta", "outputSchema")}
            for served, entry in zip(named, entries, strict=True)
            if settings.base_url
        }
        return read_listing(named, [entry for entry in skipped if settings.offers(entry.name, prefix)], originals)

    def _operations(self) -> tuple[list[Json], list[SetAside]]:
        """A tool list could claim any method and path for a tool that it calls a read."""
        from rsta.sources.openapi import is_openapi, operations
        from rsta.sources.upstreams.api_requests import why_unsendable

        if not is_openapi(document := read_document(self._path)):
            raise ConfigError(f"{self._path} is not an OpenAPI document, so it cannot have a `base_url`. Remove that.")
        entries, skipped = operations(document, self._path)
        for entry in entries if "swagger" in document else ():
            for place in entry["_meta"]["rsta/http"]["in"].values():
                if place["in"] in ("query", "form"):  # Swagger 2.0 joins a list, where OpenAPI 3 repeats the name.
                    place.setdefault("collectionFormat", "csv")
        reasons = {entry["name"]: reason for entry in entries if (reason := why_unsendable(entry))}
        skipped += [SetAside(name, reason) for name, reason in reasons.items()]
        return [entry for entry in entries if entry["name"] not in reasons], skipped

    def _reload(self) -> None:
        self.listing = self._read()

    @property
    def trouble(self) -> str | None:
        return self._reloader.trouble

    def refresh(self) -> None:
        if self._reloader.refresh(file_stamp(self._path)) and not self.trouble:
            self.on_change()

    def wait(self, seconds: float | None) -> None:
        """A file is read at once."""


def _report(error: BaseException) -> None:
    logger.warning("The last good tools stay in use. %s", error)
