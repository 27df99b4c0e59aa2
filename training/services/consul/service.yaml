about: HashiCorp Consul 1.7 (MPL-2.0) over REST, with its key-value store, services and health checks, beside the reference time server (MIT).
conda: [consul=1.7.3]
pip: [mcp-server-time==2026.10.19]
programs: [curl]
setup: bash "$HERE/seed.sh"
servers:
  consul: exec rsta serve --config "$ROOT/rsta.yaml"
  time: exec mcp-server-time --local-timezone UTC
