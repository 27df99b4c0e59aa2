about: An air-conditioning firm's local CRM, with contacts, deals, stock and orders
pip: [finamatik-ops-mcp==0.1.1]
setup: python "$HERE/seed.py"
servers:
  crm: OPS_MCP_HOME="$ROOT" exec finamatik-ops-mcp
