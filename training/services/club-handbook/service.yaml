about: A rowing club's rules, minutes and notices in Markdown, edited by section
pip: [quantalogic-markdown-mcp==0.2.2, bridgemcp-server-filesystem==0.1.1, "fastmcp<3", "mcp<2"]
setup: bash -e "$HERE/seed.sh"
servers:
  sections: exec quantalogic-markdown-mcp
  folder: exec bridgemcp-filesystem --root "$ROOT"
