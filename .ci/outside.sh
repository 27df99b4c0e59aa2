#!/usr/bin/env bash
# Installs the agent frameworks, schemathesis, TRL and the bench's worlds apart from rsta,
# whose versions they would constrain.
# Run `make install` first.
set -euo pipefail
cd "$(dirname "$0")/.."

.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .venv/outside
.venv/bin/uv pip install --quiet --python .venv/outside/bin/python --requirement .ci/outside.txt

# TRL has an environment of its own, since the examples import rsta into the other and need rsta's tokenizers.
.venv/bin/uv venv --quiet --allow-existing --python .venv/bin/python .venv/trl
.venv/bin/uv pip install --quiet --python .venv/trl/bin/python --requirement .ci/trl.txt
.venv/bin/uv pip install --quiet --python .venv/trl/bin/python --no-deps trl==1.21.0

# The tests look for the worlds here, and not in the user's own cache.
for world in bfcl upkeep; do
  RSTA_CACHE_DIR=.venv/cache .venv/bin/rsta worlds install "$world"
done
