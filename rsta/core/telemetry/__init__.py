"""OpenTelemetry spans and metrics, and their export."""
