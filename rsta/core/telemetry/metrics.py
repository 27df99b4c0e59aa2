"""OpenTelemetry metrics. Attributes come from small closed sets, and never hold a name or a value of a user's."""

from typing import Literal, TypeAlias

from opentelemetry import metrics

Counted: TypeAlias = Literal["slates", "calls", "outcomes", "refusals"]

_meter = metrics.get_meter("rsta")
_MEANINGS: dict[Counted, str] = {
    "slates": "Slates served, by the mode of the first step and whether they carry a warning.",
    "calls": "Calls that came to the gateway, by status.",
    "outcomes": "Outcomes that agents reported, by success.",
    "refusals": "Requests that were turned away, by reason.",
}
_COUNTERS = {name: _meter.create_counter(f"rsta.{name}", "1", meaning) for name, meaning in _MEANINGS.items()}
_DURATIONS = _meter.create_histogram(
    "rsta.stage.duration",
    "s",
    "Time in an operation, or in one of its stages.",
    explicit_bucket_boundaries_advisory=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60],
)
_STALE = _meter.create_gauge("rsta.config.stale", "1", "1 while rsta.yaml is not wholly in force, by reason.")


def count(what: Counted, **attributes: str | bool) -> None:
    """Adds one to a counter."""
    _COUNTERS[what].add(1, {f"rsta.{name}": value for name, value in attributes.items()})


def note_config_status(status: str) -> None:
    """Records whether the configuration in force is the one on disk."""
    for reason in ("invalid", "needs restart"):
        _STALE.set(int(status == reason), {"rsta.reason": reason})


def time_stage(name: str, seconds: float, error: str | None) -> None:
    """Records how long a stage took, and any error that ended it."""
    _DURATIONS.record(seconds, {"rsta.stage": name, "error.type": error} if error else {"rsta.stage": name})
