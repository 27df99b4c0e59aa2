"""Builds a service from its configuration."""

import logging
import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from rsta.candidates.catalog import Catalog
from rsta.candidates.grounding.options import VALUE_FEATURES
from rsta.candidates.indexer import Indexer
from rsta.candidates.sources import load_catalog
from rsta.config.folders import cache_folder
from rsta.config.loader import ConfigFile, load_config, no_such_file
from rsta.core.errors import ConfigError, did_you_mean
from rsta.pipeline import Pipeline
from rsta.rankers.model import Model
from rsta.service import Service
from rsta.signals.build import build_signals
from rsta.text.encoder import DEFAULT_ENCODER, EncoderLoader
from rsta.traces.database import Database, database_path
from rsta.traces.log import Log
from rsta.traces.spans import export_from_environment

logger = logging.getLogger(__name__)

AnyPath = str | PathLike[str]


def load(
    config: AnyPath | None = None, *, tools: AnyPath | Iterable[AnyPath] = (), data_dir: AnyPath | None = None
) -> Service:
    """The service that `rsta serve` would run with `--config` and `--tools`. Raises ConfigError or StoreError."""
    file = load_config(None if config is None else Path(config))
    paths = [Path(tools)] if isinstance(tools, str | PathLike) else [Path(path) for path in tools]
    return build_service(file, build_pipeline(file, paths), None if data_dir is None else Path(data_dir))


def build_service(file: ConfigFile, pipeline: Pipeline, data_dir: Path | None = None) -> Service:
    export_from_environment()
    return Service(file, pipeline, open_log(data_dir))


def open_log(data_dir: Path | None = None) -> Log:
    return Log(Database(database_path(data_dir)))


def build_pipeline(file: ConfigFile, tool_files: list[Path]) -> Pipeline:
    catalog = _catalog(file, tool_files)
    signals = build_signals(file)
    _check_rules(file, catalog)
    indexer = Indexer(EncoderLoader(_encoder_name(file)), cache_folder())
    model = Model.load(file.config.model)
    if model.value_features != VALUE_FEATURES:
        raise ConfigError(f"{file.config.model} was trained by another version of rsta. Train it again.")
    indexer.prepare(catalog)
    return Pipeline(file.config, catalog, indexer, signals, model)


def _encoder_name(file: ConfigFile) -> str | None:
    name = os.environ.get("RSTA_ENCODER") or file.config.encoder
    if name is False or str(name).lower() == "off":
        return None
    if name and (file.folder / name).is_dir():
        return str(file.folder / name)
    return name or DEFAULT_ENCODER


def _catalog(file: ConfigFile, tool_files: list[Path]) -> Catalog:
    paths = []
    for number, source in enumerate(file.config.sources):
        path = source.tools or source.openapi
        if path is None or not path.exists():
            raise ConfigError(file.at(("sources", number), no_such_file(path)))
        paths.append(path)
    catalog = load_catalog([*paths, *tool_files])
    for entry in catalog.set_aside[:50]:
        logger.warning("%s is set aside: %s.", entry.name, entry.reason)
    return catalog


def _check_rules(file: ConfigFile, catalog: Catalog) -> None:
    """Requests may bring tools of their own, so a name that the service lacks is suspect but not wrong."""
    for section, entry, number in file.rules_and_risks() if catalog.tools else ():
        if entry.check and not catalog.get(entry.check.verify):
            name = entry.check.verify
            place = (section, number, "require" if section == "rules" else "check", "verify")
            suggestion = did_you_mean(name, catalog.rows) or " Add it to the service's tools."
            raise ConfigError(file.at(place, f"the service has no tool {name!r} to check with.{suggestion}"))
        if not entry.covers(*catalog.rows):
            message = f"{entry.name} matches none of the service's tools.{did_you_mean(entry.object[0], catalog.rows)}"
            logger.warning("%s", file.at((section, number, "object"), message))
