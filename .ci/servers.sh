#!/usr/bin/env bash
# Installs the reference filesystem server where the tests look for it. The git server comes with the `dev` extra.
# Usage: .ci/servers.sh [ENVIRONMENT], the virtual environment that runs the tests; .venv by default.
set -euo pipefail

FILESYSTEM=@modelcontextprotocol/server-filesystem@2026.8.31

command -v npm >/dev/null || { echo "The filesystem server needs Node.js 20 or newer, with npm." >&2; exit 1; }
folder=$(cd "${1:-.venv}" && pwd)/servers
mkdir -p "$folder"
npm install --prefix "$folder" --save-exact --ignore-scripts --no-audit --no-fund --loglevel=error "$FILESYSTEM"
