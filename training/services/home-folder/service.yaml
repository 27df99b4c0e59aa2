about: A retired teacher's home folder, with a memory of the people in her life and a clock
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31", "@modelcontextprotocol/server-memory@2026.8.31"]
pip: [mcp-server-time==2026.10.19]
setup: python "$HERE/seed.py"
servers:
  files: exec mcp-server-filesystem "$ROOT"
  memory: MEMORY_FILE_PATH="$HOME/memory.jsonl" exec mcp-server-memory
  time: exec mcp-server-time --local-timezone Europe/London
