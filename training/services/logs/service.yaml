about: The log analyzer by codesdevs (MIT) beside the reference filesystem server (MIT), on the logs and runbooks of a web shop.
pip: [codesdevs-log-analyzer==0.5.0, mcp<2]
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
setup: python "$HERE/seed.py"
servers:
  logs: exec codesdevs-log-analyzer
  filesystem: exec mcp-server-filesystem "$ROOT"
