about: A web app's JSON, YAML and TOML settings and its translation strings
pip: [mcp-json-yaml-toml==0.10.2]
conda: [go-yq=4.53.2]
setup: |
  # an empty schema catalog in the cache keeps the server from fetching one
  mkdir -p "$HOME/.cache/mcp-json-yaml-toml/schemas"
  echo '{"$schema": "", "version": 1, "schemas": []}' > "$HOME/.cache/mcp-json-yaml-toml/schemas/catalog.json"
  bash -e "$HERE/seed.sh"
servers:
  config: YQ_BINARY_PATH="$(command -v yq)" exec mcp-json-yaml-toml
