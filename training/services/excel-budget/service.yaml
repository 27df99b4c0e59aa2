about: A finance team's Excel workbooks for budget, sales, expenses and pricing
pip: [excel-mcp-server==2.2.2, openpyxl==3.1.5]
setup: python "$HERE/seed.py"
servers:
  excel: exec excel-mcp-server stdio --allow-dir "$ROOT"
