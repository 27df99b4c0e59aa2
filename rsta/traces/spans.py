"""One span for each stage, exported as the standard OTEL_* variables say. Spans carry ids and counts, never values."""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from opentelemetry import trace

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter

logger = logging.getLogger(__name__)

_tracer = trace.get_tracer("rsta")
_FLUSH_SECONDS = 2.0
_own_providers: list["TracerProvider"] = []


@contextmanager
def stage(name: str) -> Iterator[trace.Span]:
    # An exception's text may quote private data, so only its type is recorded.
    with _tracer.start_as_current_span(f"rsta.{name}", record_exception=False, set_status_on_exception=False) as span:
        try:
            yield span
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise


def current_trace_id() -> str | None:
    context = trace.get_current_span().get_span_context()
    return f"{context.trace_id:032x}" if context.is_valid else None


def export_from_environment() -> None:
    """Does nothing if no exporter is asked for, or if the program has set up its own provider."""
    endpoint = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    wanted = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if endpoint else "none")
    names = [name for name in wanted.lower().replace(",", " ").split() if name != "none"]
    if not names or not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return

    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "rsta"}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    for exporter in filter(None, map(_exporter, names)):
        provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    _own_providers.append(provider)
    atexit.register(finish_export)


def _exporter(name: str) -> "SpanExporter | None":
    from importlib.metadata import entry_points

    from opentelemetry.sdk.trace.export import ConsoleSpanExporter

    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)  # stdout belongs to the protocol
    if name == "otlp":
        protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        name = "otlp_proto_grpc" if protocol == "grpc" else "otlp_proto_http"
    for entry in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = entry.load()()
        return exporter
    package = f"opentelemetry-exporter-{name.replace('_', '-')}"
    logger.warning("No spans are exported by %s: install %s, or use OTLP over http/protobuf.", name, package)
    return None


def finish_export() -> None:
    """Sends the spans that still wait. A dead collector must not hold up the exit."""
    while _own_providers:
        flushing = threading.Thread(target=_own_providers.pop().shutdown, daemon=True)
        flushing.start()
        flushing.join(_FLUSH_SECONDS)
