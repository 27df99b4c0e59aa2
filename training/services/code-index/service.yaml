about: The code-index server by johnhuang316 (MIT) beside the reference filesystem server (MIT), on a small booking application.
pip: [code-index-mcp==2.17.1, mcp<2]
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
setup: bash "$HERE/seed.sh"
servers:
  code-index: TMPDIR="$HOME" exec code-index-mcp --project-path "$ROOT"
  filesystem: exec mcp-server-filesystem "$ROOT"
seed_calls: [{tool: code-index.build_deep_index}]
