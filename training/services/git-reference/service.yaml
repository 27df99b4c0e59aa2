about: The reference git and filesystem servers of the Model Context Protocol project (MIT), on a small Python project.
pip: [mcp-server-git==2026.10.19]
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
programs: [git]
setup: bash "$HERE/seed.sh"
servers:
  git: exec mcp-server-git --repository "$ROOT"
  filesystem: exec mcp-server-filesystem "$ROOT"
fresh_per_task: true
