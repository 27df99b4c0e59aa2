about: A cell biology lab's Excel workbooks and its folder of protocols and instrument exports
pip: [openpyxl==3.1.5]
npm: ["@negokaz/excel-mcp-server@0.12.0", "@modelcontextprotocol/server-filesystem@2026.8.31"]
setup: python "$HERE/seed.py"
servers:
  excel: exec excel-mcp-server
  files: exec mcp-server-filesystem "$ROOT"
