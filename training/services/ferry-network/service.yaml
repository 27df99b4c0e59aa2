about: An island ferry line's SQL database (MCP Alchemy on SQLite) and its networks as NetworkX graphs
pip: [mcp-alchemy==2026.10.15.202659, iflow-mcp-brightliu-networkx-mcp-server==3.0.1, networkx==3.4.2, "bibtexparser<2"]
setup: |
  python -c 'import sqlite3, sys; sqlite3.connect("ferries.db").executescript(sys.stdin.read())' < "$HERE/seed.sql"
  # Only the graph tools: the server's others call outside services.
  cat > rsta.yaml <<EOF
  mcpServers:
    graph:
      command: networkx-mcp
      protocol: legacy
      timeout: 60s
      expose: passthrough
      include: [create_graph, add_nodes, add_edges, shortest_path, get_info, "*_centrality", connected_components,
        pagerank, community_detection, import_csv, export_json, delete_graph]
  EOF
  python -c 'import networkx_mcp.server'  # compiles it, so that it starts in time
servers:
  sql: DB_URL="sqlite:///$ROOT/ferries.db" exec mcp-alchemy
  graph: exec rsta serve --config "$ROOT/rsta.yaml"
seed_calls:
  - tool: graph.import_csv
    args:
      graph: summer
      csv_data: "Arvik,Brenna\nArvik,Dalsund\nBrenna,Eide\nDalsund,Eide\nEide,Holm\nHolm,North Skerry\nHolm,South Skerry\nNorth Skerry,South Skerry\nBrenna,Kvam"
  - tool: graph.import_csv
    args: {graph: winter, csv_data: "Arvik,Brenna\nArvik,Dalsund\nBrenna,Eide\nHolm,North Skerry\nHolm,South Skerry"}
  - tool: graph.import_csv
    args: {graph: freight, directed: true, csv_data: "Arvik,Dalsund\nDalsund,Eide\nEide,Arvik\nBrenna,Eide\nEide,Holm"}
  - {tool: graph.import_csv, args: {graph: plan_2027, csv_data: "Arvik,Brenna\nBrenna,Eide\nEide,Holm"}}
  - {tool: graph.import_csv, args: {graph: plan_2028, csv_data: "Arvik,Dalsund\nDalsund,Eide"}}
  - {tool: graph.import_csv, args: {graph: scratch_old, csv_data: "A,B"}}
