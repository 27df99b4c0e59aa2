#!/usr/bin/env bash
# Runs the scenarios of the MCP conformance suite that need no fixture tools, in both protocol families.
# Usage: .ci/conformance.sh [ENVIRONMENT], the virtual environment that has rsta; .venv by default.
set -euo pipefail

# The stable release knows only the handshake versions.
LEGACY=@modelcontextprotocol/conformance@0.1.16
MODERN=@modelcontextprotocol/conformance@0.2.0-alpha.12
BOTH=(tools-list resources-list prompts-list dns-rebinding-protection)
LEGACY_ONLY=(server-initialize ping server-sse-multiple-streams)
MODERN_ONLY=(caching http-header-validation sep-2164-resource-not-found)

root=$(cd "$(dirname "$0")/.." && pwd)
bin=$(cd "${1:-.venv}/bin" && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; } || true; rm -rf "$work"' EXIT
cd "$work"

if ! node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
  command -v micromamba >/dev/null || {
    echo "The conformance suite needs Node.js 22 or newer with npm, or micromamba to install it." >&2
    exit 1
  }
  micromamba create --yes --quiet --prefix "$work/node" --override-channels --channel conda-forge nodejs=22
  PATH=$work/node/bin:$PATH
fi

unset RSTA_DATABASE_URL
RSTA_DATA_DIR=$work/state RSTA_ENCODER=off PATH=$bin:$PATH \
  "$bin/rsta" serve --http --port 0 --config "$root/examples/gateway.yaml" 2>server.log &
server=$!

npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error "legacy@npm:$LEGACY" "modern@npm:$MODERN"

for _ in $(seq 300); do
  url=$(grep -o 'http://127[^ ]*/mcp' server.log) && break
  sleep 0.2
done
[ -n "$url" ] || { cat server.log >&2; exit 1; }

failed=()
check() {
  local family=$1 scenario=$2 tally
  # A scenario that skips all its checks exits with 0 too.
  if node "node_modules/$family/dist/index.js" server --url "$url" --scenario "$scenario" "${@:3}" >scenario.log 2>&1 &&
    tally=$(grep -E '^Passed: [1-9][0-9]*/[0-9]+, 0 failed' scenario.log); then
    echo "$family $scenario: $tally"
  else
    cat scenario.log >&2
    failed+=("$family/$scenario")
  fi
}

for scenario in "${BOTH[@]}" "${LEGACY_ONLY[@]}"; do check legacy "$scenario"; done
for scenario in "${BOTH[@]}" "${MODERN_ONLY[@]}"; do check modern "$scenario" --spec-version 2026-07-28; done

if [ ${#failed[@]} -gt 0 ]; then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
