set -e
mkdir forge
cp "$(command -v gitea)" forge/
cat > forge/app.ini <<INI
WORK_PATH = $ROOT/forge
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $PORT
ROOT_URL = http://127.0.0.1:$PORT/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[repository]
DISABLE_MIGRATIONS = true
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
INI
forge=(env HOME="$ROOT/forge" forge/gitea -c "$ROOT/forge/app.ini")
if [ "$(id -u)" = 0 ]; then  # Gitea wants an unprivileged user
  chown -R nobody forge
  forge=(setpriv --reuid nobody --regid nogroup --clear-groups env USER=nobody PATH=/usr/local/bin:/usr/bin:/bin "${forge[@]}")
fi
"${forge[@]}" migrate
"${forge[@]}" admin user create --username sam --email sam@acme.example --random-password --admin --must-change-password=false > /dev/null
TOKEN=$("${forge[@]}" admin user generate-access-token --username sam --scopes all --raw | tail -1)
"${forge[@]}" web &
for _ in $(seq 120); do curl -sf --noproxy '*' -o swagger.json "http://127.0.0.1:$PORT/swagger.v1.json" && break; sleep 0.5; done
TOKEN=$TOKEN python "$HERE/seed.py"
