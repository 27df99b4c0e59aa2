about: A software firm's billing database in PostgreSQL
npm: ["@henkey/postgres-mcp-server@1.0.7"]
programs: [initdb, postgres, psql, pg_isready]
setup: |
  mkdir pg exports
  echo '[{"day": "2026-11-30", "currency": "GBP", "eur": 1.17}, {"day": "2026-11-30", "currency": "USD", "eur": 0.93}]' > fx-november.json
  as=""
  if [ "$(id -u)" = 0 ]; then chown nobody pg; as="setpriv --reuid=nobody --regid=nogroup --clear-groups"; fi
  $as initdb -D pg -U admin -A trust -E UTF8 --no-sync
  $as postgres -D pg -h 127.0.0.1 -p $PORT -k "" -c fsync=off -c shared_buffers=16MB &
  for _ in $(seq 120); do pg_isready -q -h 127.0.0.1 -p $PORT && break; sleep 0.5; done
  psql -h 127.0.0.1 -p $PORT -U admin postgres -c "CREATE ROLE finance LOGIN CREATEROLE" -c "CREATE DATABASE billing OWNER finance"
  psql -h 127.0.0.1 -p $PORT -U finance billing -v ON_ERROR_STOP=1 -f "$HERE/seed.sql"
servers:
  postgres: POSTGRES_CONNECTION_STRING="postgresql://finance@127.0.0.1:$PORT/billing" exec postgres-mcp
