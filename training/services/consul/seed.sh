set -e
gossip=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
consul agent -dev -bind 127.0.0.1 -client 127.0.0.1 -node ops-1 -log-level err -hcl "
  disable_update_check = true
  connect { enabled = false }
  ports { http = $PORT, server = $PORT2, serf_lan = $gossip, serf_wan = -1, dns = -1, grpc = -1 }" &
api=http://127.0.0.1:$PORT/v1
for _ in $(seq 120); do curl -sf --noproxy '*' "$api/catalog/nodes" | grep -q ops-1 && break; sleep 0.5; done
put() { curl -sSf --noproxy '*' -o /dev/null -X PUT "$api/$1" -d "$2"; }
while read -r key value; do put "kv/$key" "$value"; done <<'KEYS'
prod.api.rate_limit 600
staging.api.rate_limit 50
prod.api.log_level "info"
prod.db.pool_size 20
prod.db.primary "pg-a"
staging.db.pool_size 5
prod.search.timeout_ms 800
staging.search.timeout_ms 1500
prod.mailer.batch_size 200
staging.mailer.batch_size 10
prod.cache.ttl_seconds 300
prod.uploads.max_mb 25
prod.banner "Welcome back"
flags.dark_mode false
flags.gift_cards true
flags.new_checkout_web false
flags.new_checkout_mobile false
flags.referrals true
flags.live_chat true
flags.holiday_theme_2023 false
owners.payments "Anna Miller"
owners.search "Tom Miller"
owners.mailer "Wei Chen"
deploys.api {"version":"4.2.1","updated_by":"Priya Nair"}
tmp.loadtest.users 5000
tmp.loadtest.minutes 30
tmp.migration.cursor 88120
KEYS
while read -r id port tag status note; do
  put agent/service/register "{\"ID\":\"$id\",\"Name\":\"${id%-*}\",\"Port\":$port,\"Tags\":[\"$tag\"],\"Check\":{\"TTL\":\"720h\"}}"
  put "agent/check/update/service:$id" "{\"Status\":\"$status\",\"Output\":\"$note\"}"
done <<'SERVICES'
api-1 9001 v4.2.1 passing ok
api-2 9002 v4.2.1 passing ok
api-3 9003 canary passing ok
payments-1 9101 eu passing ok
payments-2 9102 us critical provider handshake failed
search-1 9201 primary passing ok
search-2 9202 replica warning index 40 minutes behind
mailer-1 9301 bulk critical queue stuck
thumbnails-1 9401 blue passing ok
thumbnails-2 9402 green passing ok
fax-1 9501 legacy passing ok
reports-1 9601 internal passing ok
invoices-1 9701 internal passing ok
geo-1 9801 v1 passing ok
chat-1 9901 beta passing ok
SERVICES
put 'agent/service/maintenance/reports-1?enable=true&reason=disk+swap+by+Lena'
put agent/check/register '{"ID":"nightly-backup","Name":"Nightly backup","TTL":"720h","Status":"critical"}'
put agent/check/register '{"ID":"old-ntp","Name":"Old time server","TTL":"720h","Status":"passing"}'
put session/create '{"Name":"schema-migration","Checks":[]}'
put session/create '{"Name":"scheduler-leader","Checks":[]}'
echo "sources: [{openapi: $HERE/openapi.yaml, base_url: '$api', expose: passthrough}]" > rsta.yaml
