about: A student's pictures folder and an image editor
npm: ["@modelcontextprotocol/server-filesystem@2026.8.31"]
pip: [truffle-ai-image-editor-mcp==1.0.1, "mcp<2", "opencv-python<5"]
setup: mkdir .cache && python "$HERE/seed.py"
servers:
  images: TMPDIR="$ROOT/.cache" exec truffle-ai-image-editor-mcp
  files: exec mcp-server-filesystem "$ROOT"
