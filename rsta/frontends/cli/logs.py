"""What rsta writes to standard error: plain lines, or JSON for a log collector."""

import json
import logging
import os
import sys
from datetime import UTC, datetime

from rsta.core.errors import ConfigError

_LEVELS = ("debug", "info", "warning", "error")


class _Plain(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        facts = (f"{name}={json.dumps(value)}" for name, value in getattr(record, "facts", {}).items())
        return " ".join(["rsta:", record.message, *facts])


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from rsta.core.telemetry.spans import current_trace_id

        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            "trace_id": current_trace_id(),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "facts", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def is_structured() -> bool:
    """Whether `RSTA_LOG_FORMAT` asks for JSON lines."""
    return os.environ.get("RSTA_LOG_FORMAT", "").lower() == "json"


def set_up_logs() -> None:
    """Sends log messages to standard error, in the format and at the level that the environment asks for."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json() if is_structured() else _Plain())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for name, known in (("RSTA_LOG_FORMAT", ("text", "json")), ("RSTA_LOG_LEVEL", _LEVELS)):
        if (value := os.environ.get(name)) and value.lower() not in known:
            raise ConfigError(f"{name} is {value!r}. Set it to one of {', '.join(known)}.")
    # Libraries stay at warnings: below that they print addresses with credentials, and whole messages.
    if level := os.environ.get("RSTA_LOG_LEVEL"):
        logging.getLogger("rsta").setLevel(level.upper())


def announce(message: str, level: int = logging.INFO) -> None:
    """Shown at any level."""
    if is_structured():
        logging.getLogger().handle(logging.LogRecord("rsta", level, "", 0, message, (), None))
    else:
        print(message if level == logging.INFO else f"rsta: {message}", file=sys.stderr, flush=True)
