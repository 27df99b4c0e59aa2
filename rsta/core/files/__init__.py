"""Reads JSON and YAML documents within stated limits."""
