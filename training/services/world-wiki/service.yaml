about: The Markdown wiki of an invented world, for a novel and a role-playing group
pip: [llm-wiki-mcp==0.1.1]
setup: bash -e "$HERE/seed.sh"
servers:
  wiki: exec llm-wiki-mcp --wiki-root "$ROOT/wiki"
