about: >-
  A local history society's records in MongoDB (SSPL) with MongoDB's own server (Apache-2.0), its website's memcached
  with AWS Labs' server (Apache-2.0), and its bibliography and family trees. The servers' commands are in mcp.json.
conda: [mongodb=7.0.34]
npm: [mongodb-mcp-server@1.0.2]
pip:
  - awslabs.memcached-mcp-server==1.0.21
  - bibtex-file-mcp==1.1.0
  - mcp-server-ancestry==0.1.1
  - mcp==1.30.0
  - fastmcp==2.14.7
  - pymongo==4.20.3
programs: [memcached]
setup: |
  cp -r "$HERE/seed/journal" "$HERE/seed/trees" .
  mkdir db
  echo "$PORT $PORT2" > ports
  mongod --dbpath db --bind_ip 127.0.0.1 --port "$PORT" --nounixsocket --wiredTigerCacheSizeGB 0.25 \
    --setParameter diagnosticDataCollectionEnabled=false > mongod.log &
  memcached -u nobody -l 127.0.0.1 -p "$PORT2" -U 0 -t 1 -o no_lru_maintainer &
  python "$HERE/state.py" seed
