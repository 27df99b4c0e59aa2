"""The trace that an upstream's work belongs to."""

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_PROPAGATOR = TraceContextTextMapPropagator()


def trace_parent() -> dict[str, str]:
    """Of the calling thread. Baggage and `tracestate` are the caller's own words, so they stay here."""
    carrier: dict[str, str] = {}
    _PROPAGATOR.inject(carrier)
    carrier.pop("tracestate", None)
    return carrier
