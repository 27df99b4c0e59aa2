"""The delegates as declared, completed from their agent cards."""

import glob
import logging
import threading
import time

from rsta.config.delegates import Member
from rsta.config.file import ConfigFile
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document
from rsta.core.values import JsonObject
from rsta.sources.upstreams.agents import AgentCard, AgentError, card_in, fetch_card

logger = logging.getLogger(__name__)

_FIRST_WAIT, _RETRY, _REFRESH = 3.0, 15.0, 600.0
_NO_ADDRESS = "has a card without a JSONRPC interface on its own host; give it a `url`"


class Roster:
    """The delegates that can be used now.

    A card on the web is read beside the requests. Until then its delegate is left out.
    """

    def __init__(self, file: ConfigFile) -> None:
        self._declared, self._members = file.config.delegates, dict[str, Member]()
        self._due: dict[str, float] = {}
        self._lock, self._starting = threading.Lock(), list[threading.Thread]()
        for name, member in self._declared.items():
            if member.card is None:
                self._members[name] = member
            elif member.card.lower().startswith(("http://", "https://")):
                self._due[name] = 0.0
            else:
                try:
                    self._members[name] = _completed(member, card_in(read_document(file.folder / member.card)))
                except (AgentError, ConfigError) as error:
                    raise ConfigError(file.at(("delegates", name, "card"), f"{name}: {error}")) from None
        self._starting, self._patience = self._fetch_due(), time.monotonic() + _FIRST_WAIT

    def current(self) -> dict[str, Member]:
        for thread in self._starting:
            thread.join(max(0.0, self._patience - time.monotonic()))
        self._fetch_due()
        return {name: self._members[name] for name in self._declared if name in self._members}

    def warnings(self) -> list[str]:
        lacking = (name for name in self._declared if name not in self._members)
        return [f"The card of the delegate {name} cannot be read, so it is left out." for name in lacking]

    def _fetch_due(self) -> list[threading.Thread]:
        with self._lock:
            due = [name for name, at in self._due.items() if at <= time.monotonic()]
            self._due |= dict.fromkeys(due, time.monotonic() + _RETRY)
        threads = [threading.Thread(target=self._fetch, args=(name,), name="rsta-card", daemon=True) for name in due]
        for thread in threads:
            thread.start()
        return threads

    def _fetch(self, name: str) -> None:
        member = self._declared[name]
        try:
            if not (found := _completed(member, fetch_card(member.card or "", member.headers))).url:
                raise AgentError("garbled", _NO_ADDRESS)
        except AgentError as error:
            logger.warning("The delegate %s %s.", name, error)
        else:
            self._members[name], self._due[name] = found, time.monotonic() + _REFRESH


def _completed(member: Member, card: AgentCard) -> Member:
    """A card's words are names and never globs, or it could claim every tool."""
    given: JsonObject = {"skills": member.skills or list(map(glob.escape, card.skills)), "url": member.url or card.url}
    return Member.model_construct(**dict(member) | given)
