#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh environment outside the checkout, and runs the demo and the server there.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
# Compiling every dependency would take longer than all the runs below.
venv/bin/pip install --quiet --no-compile --constraint "$checkout/constraints.txt" dist/rsta-*.whl

export RSTA_CACHE_DIR=$work/cache
venv/bin/rsta demo
bash "$checkout/.ci/inspector.sh" venv
