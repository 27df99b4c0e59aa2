"""Exports spans and metrics as the standard OTEL_* variables say."""

import atexit
import logging
import os
import sys
import threading
import time
import uuid
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from opentelemetry import metrics, trace

if TYPE_CHECKING:
    from opentelemetry.sdk.resources import Resource

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 2.0
_own_providers: list[Any] = []


def export_from_environment() -> None:
    """Does nothing if no exporter is asked for, or if the program has set up its own provider."""
    if (names := _wanted("traces")) and isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        tracers = TracerProvider(resource=_resource(), shutdown_on_exit=False)
        for exporter in _exporters("traces", names):
            tracers.add_span_processor(BatchSpanProcessor(exporter))
        trace.set_tracer_provider(tracers)
        _own(tracers)
    # The API keeps the class of its stand-in private.
    if (names := _wanted("metrics")) and "Proxy" in type(metrics.get_meter_provider()).__name__:
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import MetricReader, PeriodicExportingMetricReader

        found = _exporters("metrics", names)
        readers = [one if isinstance(one, MetricReader) else PeriodicExportingMetricReader(one) for one in found]
        metrics.set_meter_provider(meters := MeterProvider(readers, _resource(), shutdown_on_exit=False))
        _own(meters)


def _own(provider: object) -> None:
    _own_providers.append(provider)
    atexit.register(finish_export)


def _setting(signal: str, name: str) -> str | None:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}") or os.environ.get(f"OTEL_EXPORTER_OTLP_{name}")


def _wanted(signal: str) -> list[str]:
    wanted = os.environ.get(f"OTEL_{signal.upper()}_EXPORTER") or ("otlp" if _setting(signal, "ENDPOINT") else "none")
    return [name for name in wanted.lower().replace(",", " ").split() if name != "none"]


@cache
def _resource() -> "Resource":
    """Without an id for each process, the counters of several workers would overwrite each other."""
    from opentelemetry.sdk.resources import Resource

    resource = Resource({"service.instance.id": str(uuid.uuid4())}).merge(Resource.create())
    unnamed = str(resource.attributes["service.name"]).startswith("unknown_service")
    return resource.merge(Resource({"service.name": "rsta"})) if unnamed else resource


def _exporters(signal: str, names: list[str]) -> list[Any]:
    made = []
    for name in names:
        if name == "otlp":
            name = "otlp_proto_grpc" if _setting(signal, "PROTOCOL") == "grpc" else "otlp_proto_http"
        if entry := next(iter(entry_points(group=f"opentelemetry_{signal}_exporter", name=name)), None):
            made.append(entry.load()(**{"out": sys.stderr} if name == "console" else {}))  # stdout is the protocol's
        else:
            package = f"opentelemetry-exporter-{name.replace('_', '-')}"
            what = "spans" if signal == "traces" else signal
            logger.warning("No %s are exported by %s: install %s, or use OTLP over http/protobuf.", what, name, package)
    return made


def finish_export() -> None:
    """Sends what still waits. A dead collector must not hold up the exit."""
    flushing = [threading.Thread(target=provider.shutdown, daemon=True) for provider in _own_providers]
    _own_providers.clear()
    deadline = time.monotonic() + _FLUSH_SECONDS
    for thread in flushing:
        thread.start()
    for thread in flushing:
        thread.join(max(0.0, deadline - time.monotonic()))
