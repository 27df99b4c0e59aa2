about: A small law office's matter folders, with a tool for archives
pip: [mcp-filesystem-encoding==0.2.4, archive-mcp==0.2.4, "mcp<2"]
setup: python "$HERE/seed.py"
servers:
  drive: exec python -m mcp_filesystem "$ROOT"
  archive: exec archive-mcp
