"""Reads spans from OTLP JSON, and from the JSON that Jaeger's page downloads."""

from collections.abc import Iterator

from rsta.core.shapes import first, objects, under
from rsta.core.values import Json, JsonObject
from rsta.learning.ingest.importing.spans import Span

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_NANOSECONDS_PER_MICROSECOND = 1_000


def is_export(record: JsonObject) -> bool:
    """Whether a record is an export of traces, as OTLP or Jaeger writes it."""
    return _resources(record) is not None or _is_jaegers(record)


def spans_of(export: JsonObject) -> Iterator[Span]:
    """Raises ValueError or TypeError where a number is none."""
    if _is_jaegers(export):
        yield from (_jaeger_span(span, export["traceID"]) for span in objects(export["spans"]))
    for resource in objects(_resources(export)):
        for scope in objects(first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")):
            yield from map(_otlp_span, objects(scope.get("spans")))


def _resources(record: JsonObject) -> Json:
    """Jaeger's newer API answers with OTLP under `result`."""
    return first(record.get("result", record), *_RESOURCES)


def _is_jaegers(record: JsonObject) -> bool:
    return "traceID" in record and "spans" in record


def _otlp_span(span: JsonObject) -> Span:
    attributes = _attributes(span.get("attributes"))
    start = int(first(span, "startTimeUnixNano", "start_time_unix_nano") or 0)
    return Span(
        trace=str(first(span, "traceId", "trace_id")),
        id=str(first(span, "spanId", "span_id")),
        parent=str(first(span, "parentSpanId", "parent_span_id") or ""),
        name=str(span.get("name") or ""),
        start=start,
        end=int(first(span, "endTimeUnixNano", "end_time_unix_nano") or start),
        failed=under(span, "status", "code") in (2, "STATUS_CODE_ERROR") or "error.type" in attributes,
        attributes=attributes,
        events=[_attributes(event.get("attributes")) for event in objects(span.get("events"))],
    )


def _jaeger_span(span: JsonObject, trace: Json) -> Span:
    tags = _tags(span.get("tags"))
    parents = (one.get("spanID") for one in objects(span.get("references")) if one.get("refType") == "CHILD_OF")
    start = int(span.get("startTime") or 0) * _NANOSECONDS_PER_MICROSECOND
    return Span(
        trace=str(trace),
        id=str(span.get("spanID")),
        parent=str(next(parents, None) or span.get("parentSpanID") or ""),
        name=str(span.get("operationName") or ""),
        start=start,
        end=start + int(span.get("duration") or 0) * _NANOSECONDS_PER_MICROSECOND,
        failed=tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR" or "error.type" in tags,
        attributes=tags,
        events=[_tags(entry.get("fields")) for entry in objects(span.get("logs"))],
    )


def _tags(pairs: Json) -> JsonObject:
    return {str(pair.get("key")): pair.get("value") for pair in objects(pairs)}


def _attributes(pairs: Json) -> JsonObject:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in objects(pairs)}


def _value(tagged: Json) -> Json:
    if not isinstance(tagged, dict) or not tagged:
        return None if tagged == {} else tagged
    tag, value = next(iter(tagged.items()))
    if tag.startswith("array"):
        return [_value(one) for one in objects(under(value, "values"))]
    if tag.startswith("kvlist"):
        return _attributes(under(value, "values"))
    return int(value) if tag.startswith("int") else value
