about: A field ecology group's CSV data, in a dataframe editor
pip: [csv-mcp-server==1.0.0, "mcp<2"]
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
setup: python "$HERE/seed.py"
servers:
  csv: FASTMCP_SHOW_SERVER_BANNER=false exec csv-editor --transport stdio
  files: exec mcp-server-filesystem "$ROOT"
fresh_per_task: true
