about: A psychology student's slip-box of linked notes
pip: [slipbox-mcp==1.5.4]
setup: python "$HERE/seed.py"
servers:
  notes: SLIPBOX_BASE_DIR="$ROOT" exec slipbox-mcp
seed_calls: [{tool: notes.slipbox_rebuild_index}]
