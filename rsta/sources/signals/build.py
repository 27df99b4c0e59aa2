"""Opens the signals that rsta.yaml declares. A mistake stops start-up; a source that is only down does not."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

from rsta.config.file import ConfigFile
from rsta.config.loader import no_such_file
from rsta.config.mistakes import Place
from rsta.config.signals import Signal
from rsta.core.errors import ConfigError, did_you_mean
from rsta.sources.signals.join import Signals
from rsta.sources.signals.lookups import LookupSource
from rsta.sources.signals.providers import OwnProvider
from rsta.sources.signals.queries import KeyQuery
from rsta.sources.signals.sources import Clock, SignalSource
from rsta.sources.signals.tables import TableSource
from rsta.sources.tables.sql import UnreachableError, read_query
from rsta.sources.tables.tables import Table, read_table

logger = logging.getLogger(__name__)

_TIMEOUTS_AT_START = 10


def build_signals(file: ConfigFile, clock: Clock = time.monotonic, before: Signals | None = None) -> Signals:
    """Opens every configured signal, or takes it over from `before`. Raises ConfigError for a mistake in one."""
    sources: dict[str, SignalSource] = {}
    with ExitStack() as on_error:
        for name, signal in file.config.signals.items():
            if before and (source := before.source_of(name, signal)):
                for reading in source.request((), clock()):  # the edit may name a column that a table has just got
                    reading.wait(signal.timeout)
            else:
                try:
                    source = _open(file, name, signal, clock)
                except ConfigError as error:
                    raise ConfigError(file.at(("signals", name, signal.kind), str(error))) from None
                on_error.callback(source.close)
            sources[name] = source
            _check_fields(file, name, source.columns)
            if trouble := source.report()["trouble"]:
                logger.warning("The signal %s is unavailable for now: %s", name, trouble)
        on_error.pop_all()
    for name, source in sources.items():
        if isinstance(source, TableSource):
            source.used = {field for _, field in _fields(file, name)}
    signals = Signals(file.config.signals, sources, clock)
    if before:
        signals.succeed(before)
    return signals


def _open(file: ConfigFile, name: str, signal: Signal, clock: Clock) -> SignalSource:
    if signal.is_table:
        return _open_table(file, name, signal, clock)
    if signal.http:
        from rsta.sources.signals.endpoint import Endpoint  # a service without one need not import an HTTP client

        return LookupSource(name, signal, Endpoint(signal.http, signal.headers, signal.timeout), clock)
    if signal.provider:
        return LookupSource(name, signal, OwnProvider(signal.provider, signal.options, file.folder), clock)
    query = KeyQuery(signal, file.folder)
    source = LookupSource(name, signal, query, clock)
    try:
        source.columns = _trial(query, _TIMEOUTS_AT_START * signal.timeout).columns
    except (UnreachableError, TimeoutError) as error:
        source.trouble = str(error) or "the database does not answer."
    except ConfigError:
        source.close()
        raise
    return source


def _open_table(file: ConfigFile, name: str, signal: Signal, clock: Clock) -> SignalSource:
    keys = [signal.key or ""]
    if signal.file is None:
        url, query = signal.url or "", signal.sql or ""
        read = partial(read_query, url, query, folder=file.folder, keys=keys, decimal=signal.decimal)
    elif signal.file.exists():
        read = partial(
            read_table, signal.file, keys=keys, decimal=signal.decimal, sheet=signal.sheet, under=signal.path
        )
    else:
        raise ConfigError(no_such_file(signal.file))
    source = TableSource(name, signal, read, clock)
    for reading in source.request((), clock()):
        if not reading.wait(None if signal.file else _TIMEOUTS_AT_START * signal.timeout):
            source.too_slow()
    if source.error and not isinstance(source.error, UnreachableError):
        raise source.error
    return source


def _trial(query: KeyQuery, timeout: float) -> Table:
    """With a null key, which shows a mistake in the query and names its columns."""
    outcome: Future[Table] = Future()

    def run() -> None:
        try:
            outcome.set_result(query.read(None))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="rsta-signal", daemon=True).start()
    return outcome.result(timeout)


def _fields(file: ConfigFile, name: str) -> Iterator[tuple[Place, str]]:
    """The signal's fields that rsta.yaml names."""
    for place, expression in file.expressions():
        fields = (ref for ref in expression.references if len(ref) == 3)
        yield from ((place, ref[2]) for ref in fields if ref[:2] == ("signals", name))
    for number, riskier in enumerate(file.config.learning.riskier or ()):
        signal, _, field = riskier.partition(".")
        yield from [(("learning", "riskier", number), field)] if signal == name else []
    yield from ((("signals", name, "default", field), field) for field in file.config.signals[name].default or ())


def _check_fields(file: ConfigFile, name: str, columns: tuple[str, ...] | None) -> None:
    """A field that only `default` has is a mistake too: every key would get the default."""
    for place, field in _fields(file, name):
        if columns is not None and field not in columns:
            advice = f"{did_you_mean(field, columns)} It has {', '.join(columns)}."
            raise ConfigError(file.at(place, f"the signal {name} has no field {field!r}.{advice}"))
