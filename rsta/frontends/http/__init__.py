"""REST routes, and the app that serves them beside MCP."""
