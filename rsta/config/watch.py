"""Follows the edits of rsta.yaml while a service runs. One that cannot be used leaves the last good one in force."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.core.errors import ConfigError, RstaError
from rsta.core.files.reloading import Reloader, file_stamp
from rsta.core.telemetry.metrics import note_config_status

logger = logging.getLogger(__name__)

_LOOK_SECONDS, _FIRST_RETRY, _LONGEST_RETRY = 0.5, 2.0, 60.0


class ConfigWatch:
    """Gives each valid edit to `apply`, which puts it in force, or raises and changes nothing."""

    def __init__(self, file: ConfigFile, apply: Callable[[ConfigFile], None]) -> None:
        self.file = file
        """The configuration in force."""
        self._apply, self._reloader = apply, Reloader(self._read, self._report, file.stamp)
        self._seen, self._reported_at, self._retry_at = file.stamp, 0.0, 0.0
        self._reported: tuple[tuple[int, ...], str] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="rsta-config", daemon=True)

    @property
    def status(self) -> Literal["current", "invalid", "needs restart"]:
        return "invalid" if self._reloader.error else "needs restart" if self.file.awaiting_restart else "current"

    def warnings(self) -> list[str]:
        """For agents, so they never quote the file."""
        name = self.file.read_from.name if self.file.read_from else ""
        if self._reloader.error:
            return [f"An edit of {name} cannot be used, so the last good rules hold. The server's log has the cause."]
        return [f"{name} {_needs_restart(self.file)}"] if self.file.awaiting_restart else []

    def start(self) -> None:
        if self.file.read_from:
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(1.0)

    def look(self) -> None:
        """Reads the file if it has changed, and has then stayed as it is from one look to the next.

        Half a file, as a writer leaves it for a moment, may well be valid and lack a rule.
        """
        if self.file.read_from is None:
            return
        before, self._seen = self._seen, file_stamp(self.file.read_from)
        if self._seen == before:
            self._reloader.refresh(self._seen, is_due=self._is_retry_due)

    def _work(self) -> None:
        while not self._closed.wait(_LOOK_SECONDS):
            self.look()
            note_config_status(self.status)

    def _is_retry_due(self) -> bool:
        """The fault may lie in another file, which the edit names and which is yet to come."""
        return self._reloader.error is not None and time.monotonic() >= self._retry_at

    def _read(self) -> None:
        running = self.file
        assert running.read_from
        edited = load_config(running.read_from, running=running)
        if file_stamp(running.read_from) != self._seen:
            return  # it is being written again, and a later look will read that
        if running.text.strip() and not edited.text.strip():
            raise ConfigError(f"{edited.path} is empty. To do without any rule, write `rules: []`.")
        _check_rules_still_cover(running, edited)
        if edited.hash != running.hash:
            self._apply(edited)
        self.file = edited
        if changed := running.differs_from(edited):
            logger.warning("%s is in force as edited: %s.", edited.path, ", ".join(changed))
        elif self._reloader.error:
            logger.warning("%s can be used again.", edited.path)
        if edited.awaiting_restart:
            logger.warning("%s %s", edited.path, _needs_restart(edited))

    def _report(self, error: BaseException) -> None:
        now = time.monotonic()
        if self._reported != (self._seen, str(error)):
            self._reported, self._reported_at = (self._seen, str(error)), now
            logger.error(
                "An edit of the configuration is NOT in force, and the last good one stays. %s",
                error,
                exc_info=None if isinstance(error, RstaError) else error,
            )
        self._retry_at = now + min(max(_FIRST_RETRY, now - self._reported_at), _LONGEST_RETRY)


def _needs_restart(file: ConfigFile) -> str:
    return f"has changed in {', '.join(f'`{key}`' for key in file.awaiting_restart)}, which takes a restart."


def _check_rules_still_cover(running: ConfigFile, edited: ConfigFile) -> None:
    """A server that is removed or renamed along with its rules is served until the restart, and must not go unruled."""
    if not (waiting := [key for key in edited.awaiting_restart if key in ("sources", "mcpServers")]):
        return
    covered = _covered(edited)
    for (kind, name), objects in _covered(running).items():
        if not objects <= covered.get((kind, name), set()):
            raise ConfigError(
                f"{edited.path}: the change to `{waiting[0]}` takes a restart, and until then the tools that are "
                f"served need the {kind} {name!r}, with its `object` as it was. Restart rsta, or put one of them back."
            )


def _covered(file: ConfigFile) -> dict[tuple[str, str], set[str]]:
    rules = {("rule", rule.name): set(rule.object) for rule in file.config.rules}
    return rules | {("total", name): set(total.object) for name, total in file.config.totals.items()}
