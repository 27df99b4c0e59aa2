about: A writer's stories and submissions as Markdown, OpenDocument and EPUB, with pandoc
pip: [mcp-pandoc==0.11.1, pypandoc-binary==1.15, filesystem-mcp==1.0.2]
setup: bash -e "$HERE/seed.sh"
servers:
  pandoc: exec mcp-pandoc
  disk: exec filesystem-mcp "$ROOT"
