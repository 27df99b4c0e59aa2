"""Reads Swagger 2.0, OpenAPI 3.0 and OpenAPI 3.1 documents as MCP tool definitions."""

from rsta.sources.openapi.document import is_openapi, operations

__all__ = ["is_openapi", "operations"]
