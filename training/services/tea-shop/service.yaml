about: An online tea shop's orders, products and customers on json-server, and its warehouse database
pip: [mcp-server-sqlite==2025.4.25, "mcp<2"]
npm: [json-server@0.17.4]
programs: [curl]
setup: |
  python "$HERE/seed.py"
  json-server --quiet --host 127.0.0.1 --port $PORT shop.json &
  curl -s -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/
  cat > rsta.yaml <<EOF
  expose: passthrough
  sources:
    - openapi: $HERE/openapi.yaml
      base_url: http://127.0.0.1:$PORT
  EOF
servers:
  shop: exec rsta serve --config rsta.yaml
  warehouse: exec mcp-server-sqlite --db-path "$ROOT/warehouse.db"
