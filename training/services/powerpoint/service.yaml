about: A consultant's PowerPoint decks
pip: [office-powerpoint-mcp-server==2.0.7, "mcp<2"]
setup: python "$HERE/seed.py"
servers:
  slides: exec ppt_mcp_server
fresh_per_task: true
