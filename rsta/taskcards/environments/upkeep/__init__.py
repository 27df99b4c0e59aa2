"""The upkeep of a small firm's queues, access rights and news feeds, on three published MCP servers."""
