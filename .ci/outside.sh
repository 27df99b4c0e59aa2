#!/usr/bin/env bash
# Installs the agent frameworks, schemathesis and TRL apart from rsta, whose versions they would constrain.
# Run `make install` first.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .venv/outside
.venv/bin/uv pip install --quiet --python .venv/outside/bin/python --requirement .ci/outside.txt

# TRL has an environment of its own, since the examples import rsta into the other and need rsta's tokenizers.
.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .venv/trl
.venv/bin/uv pip install --quiet --python .venv/trl/bin/python --requirement .ci/trl.txt
.venv/bin/uv pip install --quiet --python .venv/trl/bin/python --no-deps trl==1.21.0
