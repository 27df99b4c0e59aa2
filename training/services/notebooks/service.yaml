about: The notebook editing server by jbeno, which runs no code, beside the reference filesystem server, on a bike rental's analyses.
pip: [cursor-notebook-mcp==0.3.1, mcp<2, fastmcp==2.10.6, pydantic==2.11.7]
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
setup: python "$HERE/seed.py"
servers:
  jupyter: exec cursor-notebook-mcp --allow-root "$ROOT"
  filesystem: exec mcp-server-filesystem "$ROOT"
