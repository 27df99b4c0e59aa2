"""Trains again whenever enough has happened since the last try."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.core.errors import ConfigError, RstaError
from rsta.core.values import JsonObject
from rsta.learning.train.training import train
from rsta.store.history import lessons
from rsta.store.log import Log
from rsta.store.registry import Registry

logger = logging.getLogger(__name__)

LEAST_NEW, LEAST_GROWTH = 20, 0.2
"""Each try is another chance to promote by luck, so tries get rarer as the log grows."""
_ALWAYS_ENOUGH = 10_000


def keep_training(
    log: Log, file: ConfigFile, every: float, goes_on: Callable[[], bool], *, promote: bool = True
) -> Iterator[JsonObject]:
    """Gives each run's report. Of several processes on one log only one trains, and another takes over if it ends."""
    tried_at = 0.0
    while goes_on():
        try:
            if log.database.is_the_trainer():
                stored = (one.report.get("read_until", one.created_at) for one in Registry(log.database).entries())
                tried_at = max([tried_at, *stored])
                # Counted by time, since a log that is pruned need not grow.
                now, new = time.time(), lessons(log, tried_at)
                if new >= min(max(LEAST_NEW, LEAST_GROWTH * (lessons(log) - new)), _ALWAYS_ENOUGH):
                    tried_at = now
                    with suppress(ConfigError):  # the server reports it
                        file = load_config(file.read_from, running=file) if file.read_from else file
                    yield train(log, file, lambda *_: None, promote=promote)
        except Exception as error:
            logger.error(
                "Training failed, and the model that serves stays: %s", error, exc_info=not isinstance(error, RstaError)
            )
        deadline = time.monotonic() + every
        while goes_on() and time.monotonic() < deadline:
            time.sleep(min(0.2, every))
