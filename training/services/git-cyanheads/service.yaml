about: The git server by cyanheads (Apache-2.0), on an infrastructure repository whose remote is a local folder.
npm: ["@cyanheads/git-mcp-server@2.15.3"]
programs: [git]
setup: bash "$HERE/seed.sh"
servers:  # OTEL_ENABLED stays unset, which is off: this server reads "false" as true
  git: >-
    MCP_TRANSPORT_TYPE=stdio MCP_LOG_LEVEL=error LOGS_DIR="$HOME/logs" GIT_SIGN_COMMITS=false
    GIT_BASE_DIR="$ROOT" exec git-mcp-server
fresh_per_task: true
