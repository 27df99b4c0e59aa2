"""One span for each stage. Spans carry ids and counts, never values."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

from rsta.core.telemetry.metrics import time_stage

_tracer = trace.get_tracer("rsta")


@contextmanager
def stage(name: str) -> Iterator[trace.Span]:
    """Traces and times one stage of a request."""
    start, failure = time.perf_counter(), None
    # An exception's text may quote private data, so only its type is recorded.
    with _tracer.start_as_current_span(f"rsta.{name}", record_exception=False, set_status_on_exception=False) as span:
        try:
            yield span
        except Exception as error:
            span.set_attribute("error.type", failure := type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise
        finally:
            time_stage(name, time.perf_counter() - start, failure)


def current_trace_id() -> str | None:
    """The id of the trace under way, in hexadecimal; None outside a trace."""
    context = trace.get_current_span().get_span_context()
    return f"{context.trace_id:032x}" if context.is_valid else None
