about: A parcel locker company's DynamoDB tables, on moto
pip: [awslabs.dynamodb-mcp-server==1.0.3, mcp==1.11.0, pydantic==2.11.7, "moto[dynamodb]==5.1.10", flask, flask-cors]
setup: |
  . "$HERE/env.sh"
  moto_server -H 127.0.0.1 -p "$PORT" &
  for _ in $(seq 200); do (: </dev/tcp/127.0.0.1/$PORT) 2>/dev/null && break; sleep 0.5; done
  python "$HERE/seed.py"
servers:
  dynamodb: . "$HERE/env.sh"; exec awslabs.dynamodb-mcp-server
