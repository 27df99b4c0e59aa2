about: A novelist's books, kept as Markdown chapters
pip: [md-book==1.0.4, "mcp<2"]
setup: bash -e "$HERE/seed.sh"
servers:
  book: exec mdbook serve-mcp
