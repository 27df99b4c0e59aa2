#!/usr/bin/env bash
# Installs the agent frameworks and schemathesis apart from rsta, whose versions they would constrain.
# Run `make install` first.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .venv/outside
.venv/bin/uv pip install --quiet --python .venv/outside/bin/python --requirement .ci/outside.txt
