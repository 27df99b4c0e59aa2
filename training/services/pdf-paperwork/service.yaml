about: A paralegal's folder of PDF contracts, forms and exhibits
pip: [mcp-pdf==2026.9.22]
setup: python "$HERE/seed.py"
servers:
  pdf: PDF_TEMP_DIR="$ROOT/temp" exec mcp-pdf
