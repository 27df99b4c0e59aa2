about: A housing charity's S3 buckets on moto, with one server for their contents and one for links and deletion
pip: [omni-fs-mcp==0.1.8, opendal==0.46.0, s3-mcp==0.1.0, fastmcp==2.12.4, pydantic==2.11.7, "moto[s3]==5.1.10", flask, flask-cors]
setup: |
  . "$HERE/env.sh"
  moto_server -H 127.0.0.1 -p "$PORT" &
  for _ in $(seq 200); do (: </dev/tcp/127.0.0.1/$PORT) 2>/dev/null && break; sleep 0.5; done
  python "$HERE/seed.py"
  # Without the tool that adds a back end at any address.
  cat > rsta.yaml <<EOF
  mcpServers:
    storage:
      command: omni-fs-mcp
      args: ["$ROOT/backends.json"]
      timeout: 60s
      expose: passthrough
      exclude: [register_backend]
  EOF
servers:
  storage: exec rsta serve --config "$ROOT/rsta.yaml"
  s3: . "$HERE/env.sh"; exec s3-mcp
