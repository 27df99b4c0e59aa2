about: A design studio's Beancount ledger, and its folder of bills, receipts and statements
pip: [beancount-mcp==0.1.1, "mcp<2"]
npm: ["@modelcontextprotocol/server-filesystem@2025.8.21", zod@3.25.76]
setup: python "$HERE/seed.py"
servers:
  ledger: exec beancount-mcp --transport stdio "$ROOT/ledger/main.bean"
  files: exec mcp-server-filesystem "$ROOT/papers"
