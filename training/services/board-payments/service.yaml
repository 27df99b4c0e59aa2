about: A backend team's repository-local issue board, with workflows, checklists, milestones and releases
pip: [local-board==0.0.2]
setup: |
  python "$HERE/seed.py"
  local-board --db board.db serve --host 127.0.0.1 --port "$PORT" &
  for _ in $(seq 100); do (: </dev/tcp/127.0.0.1/$PORT) 2>/dev/null && break; sleep 0.3; done
  cat > rsta.yaml <<EOF
  mcpServers:
    board:
      url: http://127.0.0.1:$PORT/mcp
      type: http
      protocol: legacy
      headers: {Authorization: "Bearer $(cat token)"}
      expose: passthrough
  EOF
servers:
  board: exec rsta serve --config "$ROOT/rsta.yaml"
