#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and runs the demo and the server there.
# Run `make install` first.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

uv=$checkout/.venv/bin/uv
"$uv" venv --quiet --python "$checkout/.venv/bin/python" venv
"$uv" build --quiet --wheel --python venv/bin/python --out-dir dist "$checkout"
"$uv" pip install --quiet --python venv/bin/python --constraint "$checkout/constraints.txt" dist/rsta-*.whl

export RSTA_CACHE_DIR=$work/cache
venv/bin/rsta demo
bash "$checkout/.ci/inspector.sh" venv
