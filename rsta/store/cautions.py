"""Signs that a process is set up differently from the others that share its log."""

import hmac
import logging
import zlib
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from rsta.store.schema import contents
from rsta.store.statements import insert_once
from rsta.store.transactions import writes

logger = logging.getLogger(__name__)

_REDACTION = "redaction key"


def _marker(log: Path) -> Path:
    return log.with_name(f"{log.name}.copied")


def mark_as_copied(log: Path, target: str) -> None:
    """Notes beside an SQLite log where it has been copied to."""
    with suppress(OSError):  # the source may be a read-only backup
        _marker(log).write_text(target, encoding="utf-8")


def warn_if_copied(log: Path) -> None:
    """A key that is revoked in the old file would go on working."""
    with suppress(OSError):
        logger.warning(
            "This uses %s, which was copied to %s. Set RSTA_DATABASE_URL to use that, or delete %s to stay here.",
            log,
            _marker(log).read_text(encoding="utf-8", errors="replace"),
            _marker(log).name,
        )


@writes
def note_redaction_key(connection: sa.Connection, key: bytes) -> None:
    """Records the redaction key's fingerprint, and warns if the log was written with another."""
    fingerprint = hmac.digest(key, b"fingerprint", "sha256").hex()[:32]
    known = set(connection.scalars(sa.select(contents.c.hash).where(contents.c.kind == _REDACTION)))
    if known and fingerprint not in known:
        logger.warning(
            "The log was redacted with another `redact.key`. Under this one, approvals and idempotency keys of "
            "calls with redacted values do not match. Give every replica the same key."
        )
    insert_once(contents).rows(connection, {"hash": fingerprint, "kind": _REDACTION, "body": zlib.compress(b"")})
