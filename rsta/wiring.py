"""Builds a service from its configuration."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from rsta.candidates.grounding.options import VALUE_FEATURES
from rsta.candidates.indexer import Indexer
from rsta.candidates.items.source import ItemSource
from rsta.candidates.own_stage import OwnStage
from rsta.candidates.proposer import CallProposer
from rsta.candidates.sources import Sources, ToolSource
from rsta.config.classes import load_plugin
from rsta.config.file import ConfigFile
from rsta.config.folders import cache_folder
from rsta.config.loader import load_config, no_such_file
from rsta.config.mistakes import Place
from rsta.config.schema import Config
from rsta.core.errors import ConfigError, StoreError, did_you_mean
from rsta.core.state import Step
from rsta.core.telemetry.export import export_from_environment
from rsta.core.text.encoder import DEFAULT_ENCODER, EncoderLoader
from rsta.oversight.checkup import cautions, mismatches, misspelt_redactions, unmatched
from rsta.oversight.dry_runs import is_named_dry_run
from rsta.oversight.interventions import checkers_for
from rsta.oversight.second_look.model import second_look
from rsta.oversight.stages import OversightStage, SignalStage
from rsta.pipeline import LivePipeline, Reranker
from rsta.principal.reranker import PrincipalReranker
from rsta.principal.shield import Shield
from rsta.principal.stages.composing import ComposeStage
from rsta.principal.stages.knowledge import look_up_in
from rsta.principal.stages.shielding import ShieldStage
from rsta.principal.stages.shortlist import ShortlistingProposer
from rsta.rankers.bundled import PredictStage, UtilityRanker
from rsta.rankers.model import Model
from rsta.rankers.own_ranker import OwnRanker
from rsta.rankers.preranker import LinearPreranker
from rsta.service import Service
from rsta.sources.signals.build import build_signals
from rsta.sources.signals.join import Signals
from rsta.sources.tools.own_source import OwnSource
from rsta.sources.tools.tool_files import ToolFile
from rsta.sources.tools.tool_servers import ToolServer
from rsta.store.database import Database
from rsta.store.log import Log
from rsta.store.places import log_place

logger = logging.getLogger(__name__)

AnyPath = str | PathLike[str]


def load(
    config: AnyPath | None = None, *, tools: AnyPath | Iterable[AnyPath] = (), data_dir: AnyPath | None = None
) -> Service:
    """The service that `rsta serve` would run with `--config` and `--tools`. Raises ConfigError or StoreError."""
    file = load_config(None if config is None else Path(config))
    paths = [Path(tools)] if isinstance(tools, str | PathLike) else [Path(path) for path in tools]
    return build_service(file, build_pipeline(file, paths), None if data_dir is None else Path(data_dir))


def load_shield(
    config: AnyPath | None = None,
    *,
    principal: str = "me",
    data_dir: AnyPath | None = None,
    knowledge: Callable[[str], str] | None = None,
) -> Shield:
    """The shield that `rsta shield` would run. `knowledge` stands in for its knowledge tool."""
    return shield_of(load(config, data_dir=data_dir), principal, knowledge)


def shield_of(service: Service, principal: str, knowledge: Callable[[str], str] | None = None) -> Shield:
    """A shield for one principal, on a service's parts."""
    pipeline = service.pipeline
    principal_reranker = (
        PrincipalReranker(service.config, pipeline.indexer.encoder, cache_folder(), knowledge)
        if knowledge
        else pipeline.principal_reranker
    )
    return Shield(lambda: service.file, principal_reranker, service.database, str(principal), service.close)


def build_service(file: ConfigFile, pipeline: LivePipeline, data_dir: Path | None = None) -> Service:
    """Opens the log, and makes a service that follows the file's edits. The pipeline is closed if that fails."""
    export_from_environment()
    try:
        return Service(file, pipeline, open_log(data_dir), rebuild=rebuild_pipeline)
    except (StoreError, ConfigError):
        pipeline.close()
        raise


def open_log(data_dir: Path | None = None) -> Log:
    """The log in `data_dir`, or wherever the environment puts it."""
    return Log(Database(log_place(data_dir)))


def build_pipeline(file: ConfigFile, tool_files: list[Path], attached: Sequence[ToolSource] = ()) -> LivePipeline:
    """The parts that need no log. A `Service` adds the rerankers that do. Raises ConfigError."""
    config, loader = file.config, EncoderLoader(_encoder_name(file))
    own_stages = [OwnStage(one, _plugin(file, ("stages", at), one, "apply")) for at, one in enumerate(config.stages)]
    own_ranker = [OwnRanker(name, _plugin(file, ("ranker",), name, "score"))] if (name := config.ranker) else []
    indexer = Indexer(loader, cache_folder())
    with ExitStack() as on_error, ThreadPoolExecutor(1) as beside:
        loading = beside.submit(Model.load, config.model)  # mostly native code, so it overlaps with reading the tools
        sources = on_error.enter_context(closing(_sources(file, tool_files, attached)))
        signals = on_error.enter_context(closing(build_signals(file)))
        _check_names(file, sources)
        model = loading.result()
        second_look(config.second_look.model)  # so that a bad file stops the start, not a request
        score_values = model.value_scorer(VALUE_FEATURES)
        on_error.pop_all()
    knowledge = file.config.shield.knowledge
    principal_reranker = PrincipalReranker(
        file.config, indexer.encoder, cache_folder(), partial(look_up_in, sources, knowledge) if knowledge else None
    )
    # The pre-ranker foresees only the model's order. A user's own code may want any tool that the search finds.
    prerank = LinearPreranker(model.words, score_values) if model.words and not (own_stages or own_ranker) else None
    calls = CallProposer(sources, indexer, score_values, *_rules_in_proposals(config), prerank)
    calls.prepare(sources.current(patient=False).catalog)
    return _assembled(config, calls, signals, model, principal_reranker, own_stages, own_ranker)


def rebuild_pipeline(file: ConfigFile, before: LivePipeline) -> LivePipeline:
    """The pipeline for an edited file, in place of `before`. Raises ConfigError, and then that one is as it was."""
    config = file.config
    _check_names(file, before.sources)
    second_look(config.second_look.model)
    signals = build_signals(file, before=before.signals)
    checkers, is_dry_run = _rules_in_proposals(config)
    calls = replace(before.calls, checkers_for=checkers, is_dry_run=is_dry_run)
    own_stages = [stage for stage in before.stages if isinstance(stage, OwnStage)]
    return _assembled(config, calls, signals, before.model, before.principal_reranker, own_stages, before.rerankers)


def _rules_in_proposals(config: Config) -> tuple[Callable[[Sequence[str]], list[str]], Callable[[Step], bool]]:
    return partial(checkers_for, config), partial(is_named_dry_run, rules=config.rules)


def _assembled(
    config: Config,
    calls: CallProposer,
    signals: Signals,
    model: Model,
    principal_reranker: PrincipalReranker,
    own_stages: Sequence[OwnStage],
    own_ranker: Sequence[Reranker],
) -> LivePipeline:
    """The parts in their order."""
    joining, ranker = SignalStage(config, signals), UtilityRanker(config.weights, config.costs)
    return LivePipeline(
        proposer=ShortlistingProposer(config, principal_reranker, calls),
        stages=(
            *own_stages,
            ShieldStage(config, principal_reranker),
            joining,
            OversightStage(config, joining),
            PredictStage(model),
            ComposeStage(config, ranker.score),
        ),
        ranker=ranker,
        rerankers=own_ranker,
        config=config,
        sources=calls.sources,
        indexer=calls.indexer,
        signals=signals,
        model=model,
        calls=calls,
        principal_reranker=principal_reranker,
    )


def _plugin(file: ConfigFile, place: Place, name: str, method: str) -> Any:
    try:
        return load_plugin(name, file.folder, method)
    except ConfigError as error:
        raise ConfigError(file.at(place, str(error))) from None


def _encoder_name(file: ConfigFile) -> str | None:
    name = os.environ.get("RSTA_ENCODER") or file.config.encoder
    if name is False or str(name).lower() == "off":
        return None
    if name and (file.folder / name).is_dir():
        return str(file.folder / name)
    return name or DEFAULT_ENCODER


def _sources(file: ConfigFile, tool_files: list[Path], attached: Sequence[ToolSource] = ()) -> Sources:
    tools = list(attached)
    items = []
    for number, source in enumerate(file.config.sources):
        try:
            if source.path and not source.path.exists():
                raise ConfigError(no_such_file(source.path))
            if source.has_items:
                items.append(ItemSource(source, file.folder, cache_folder()))
            elif source.provider:
                tools.append(OwnSource(source.provider, load_plugin(source.provider, file.folder, "tools"), source))
            elif source.path:
                tools.append(ToolFile(source.path, source))
        except ConfigError as error:
            raise ConfigError(file.at(("sources", number), str(error))) from None
    tools += map(ToolFile, tool_files)
    tools += [
        ToolServer(name, server, file.folder) for name, server in file.config.servers.items() if not server.disabled
    ]
    return Sources(tools, items, file.config.descriptions, file.config.effects)


def _check_names(file: ConfigFile, sources: Sources) -> None:
    """Stops only if all tools are known: servers answer later, and without sources each request brings its own."""
    action_space = sources.current(patient=False)
    catalog = action_space.catalog
    for caution in cautions(file.config):
        logger.warning("%s", caution)
    if file.config.servers and not any(server.disabled for server in file.config.servers.values()):
        threading.Thread(target=_warn_when_listed, args=(file, sources), name="rsta-checkup", daemon=True).start()
    if file.config.servers or not catalog.tools:
        return
    for section, entry, number in file.rules_and_risks():
        if entry.check and not catalog.get(name := entry.check.verify):
            place = (section, number, "require" if section == "rules" else "check", "verify")
            suggestion = did_you_mean(name, catalog.rows) or " Add it to the service's tools."
            raise ConfigError(file.at(place, f"the service has no tool {name!r} to check with.{suggestion}"))
        for mismatch in [] if any(source.loading for source in sources.items) else mismatches(entry, action_space):
            logger.warning("%s", file.at((section, number, "object"), f"{entry.name}: {mismatch}"))
    for found in misspelt_redactions(file.config, action_space):
        logger.warning("%s", file.at(("redact", "fields"), f"{found['name']}: {found['reason']}"))
    for name in (name for name in file.config.descriptions if not catalog.get(name)):
        advice = f"the service has no tool {name!r}.{did_you_mean(name, catalog.rows)}"
        raise ConfigError(file.at(("descriptions", name), advice))
    for name, member in file.config.delegates.items():
        if member.skills and not any(map(member.can, catalog.rows)):
            advice = f"no tool is among the skills of {name}.{did_you_mean(member.skills[0], catalog.rows)}"
            logger.warning("%s", file.at(("delegates", name, "skills"), advice))
    for number, source in enumerate(file.config.sources):
        for name, parameter in (source.taken_by or {}).items():
            tool = catalog.get(name)
            known = [p.name for p in tool.parameters] if tool else list(catalog.rows)
            if tool is None or parameter not in known:
                wrong = f"{name} has no parameter {parameter!r}" if tool else f"the service has no tool {name!r}"
                suggestion = did_you_mean(parameter if tool else name, known)
                raise ConfigError(file.at(("sources", number, "taken_by", name), f"{wrong}.{suggestion}"))


def _warn_when_listed(file: ConfigFile, sources: Sources) -> None:
    sources.wait()
    if not any(source.trouble or not source.listing.tools for source in sources.tools):
        for found in unmatched(file.config, sources.current(patient=False)):
            logger.warning("%s: %s", found["name"], found["reason"])
