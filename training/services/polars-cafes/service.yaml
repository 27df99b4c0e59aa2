about: A cafe chain's CSV exports, loaded into Polars dataframes
pip: [pac-pincers==1.3.8]
setup: |
  python "$HERE/seed.py"
  # Without the tools that call a URL.
  cat > rsta.yaml <<EOF
  mcpServers:
    frames:
      command: python
      args: ["$HERE/serve.py"]
      cwd: $ROOT
      env: {PAC_PINCERS_SPILL_DIR: $HOME/spill}
      timeout: 60s
      expose: passthrough
      exclude: [load_remote, "upload*", "debug_*"]
  EOF
  python "$HERE/serve.py" </dev/null  # compiles it, so that it starts in time
servers:
  frames: exec rsta serve --config "$ROOT/rsta.yaml"
