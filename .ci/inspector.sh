#!/usr/bin/env bash
# Calls rsta with the MCP Inspector, a client that shares no code with it: both protocol families, stdio and HTTP.
# Usage: .ci/inspector.sh [ENVIRONMENT], the virtual environment that has rsta; .venv by default.
set -euo pipefail

# Unpinned, npm on Node.js 20 picks an old release that speaks only the legacy protocol.
INSPECTOR=@modelcontextprotocol/inspector@2.12.0

bin=$(cd "${1:-.venv}/bin" && pwd)
command -v npm >/dev/null || { echo "The MCP Inspector needs Node.js 20 or newer, with npm." >&2; exit 1; }
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; } || true; rm -rf "$work"' EXIT
cd "$work"

npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error "$INSPECTOR"

echo 'sources: [{tools: tools.json}]' >rsta.yaml
cat >tools.json <<'JSON'
[{"name": "get_order", "description": "Get the details of an order.",
  "inputSchema": {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}}]
JSON

unset RSTA_DATABASE_URL
export RSTA_DATA_DIR=$work/state RSTA_ENCODER=off
"$bin/rsta" serve --http --port 0 2>server.log &
server=$!
for _ in $(seq 300); do
  url=$(grep -o 'http://127[^ ]*/mcp' server.log) && break
  sleep 0.2
done
[ -n "$url" ] || { cat server.log >&2; exit 1; }

inspect() {
  HOME=$work MCP_INSPECTOR_SECRET_STORE=memory node_modules/.bin/mcp-inspector --cli "$@" \
    --protocol-era "$family" --connect-timeout 60000
}

expect() {
  "$bin/python" -c "import json, sys; reply = json.load(sys.stdin); assert $1, reply"
}

rank=(--method tools/call --tool-name rank_actions --tool-args-json '{"task": "Show the details of order W1001."}')
ranked='{"order_id": "W1001"} in [step["parameters"] for step in reply["structuredContent"]["interventions"]]'

# The console's pages and style sheet are data files, which a wheel could leave out.
for path in sign-in console.css; do
  "$bin/python" -c "import sys, urllib.request as web; web.urlopen(sys.argv[1])" "${url%/mcp}/console/$path"
done

for family in modern legacy; do
  # --strict fails on a schema that some clients or model providers would reject.
  inspect "$url" --transport http --method tools/list --strict |
    expect '{"rank_actions", "describe_action", "report_outcome"} <= {tool["name"] for tool in reply["tools"]}'
  inspect "$url" --transport http "${rank[@]}" | expect "$ranked"
  inspect "$bin/rsta" serve -e "RSTA_DATA_DIR=$RSTA_DATA_DIR" -e RSTA_ENCODER=off "${rank[@]}" | expect "$ranked"
  echo "The Inspector got a slate over HTTP and over stdio in the $family protocol."
done
