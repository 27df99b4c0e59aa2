about: A translator's SDLXLIFF jobs, with glossaries and client notes beside them
pip: [mcp-server-sdlxliff==1.1.0, iflow-mcp-safurrier-mcp-filesystem==0.2.0, "fastmcp<3", "mcp<2"]
setup: python "$HERE/seed.py"
servers:
  xliff: exec mcp-server-sdlxliff
  files: MCP_ALLOWED_DIRS="$ROOT" exec mcp-filesystem "$ROOT"
