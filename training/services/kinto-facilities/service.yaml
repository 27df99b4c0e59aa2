about: A depot's operations records in the Kinto document store, and a clock
pip: [kinto==26.5.0, mcp-server-time==2026.10.19]
setup: |
  cat > kinto.ini <<INI
  [server:main]
  use = egg:waitress#main
  listen = 127.0.0.1:$PORT
  [app:main]
  use = egg:kinto
  kinto.storage_backend = kinto.core.storage.memory
  kinto.cache_backend = kinto.core.cache.memory
  kinto.permission_backend = kinto.core.permission.memory
  kinto.includes = kinto.plugins.history
  kinto.userid_hmac_secret = example
  kinto.bucket_create_principals = system.Authenticated
  multiauth.policies = basicauth
  INI
  pserve kinto.ini &
  python "$HERE/seed.py"
  cat > rsta.yaml <<YAML
  expose: passthrough
  sources:
    - openapi: kinto.json
      base_url: http://127.0.0.1:$PORT/v1
      headers: {Authorization: "Basic $(printf ops:example | base64)"}
  YAML
servers:
  store: exec rsta serve --config rsta.yaml
  time: exec mcp-server-time --local-timezone Europe/London
