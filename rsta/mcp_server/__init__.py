"""The service as MCP tools."""
