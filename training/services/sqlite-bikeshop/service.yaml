about: A bicycle shop's SQLite database, its folder of supplier papers, and a clock
pip: [mcp-server-time==2026.10.19]
npm: [mcp-sqlite@1.0.9, "@modelcontextprotocol/server-filesystem@2026.8.31"]
programs: [sqlite3]
setup: |
  sqlite3 shop.db < "$HERE/seed.sql"
  mkdir -p deliveries price-lists notes
  printf 'Velotrade delivery 5512\nBrake cable x 30\nChain lube x 12\n' > deliveries/velotrade-5512.txt
  printf 'Velotrade delivery 5490 (booked in)\nInner tube 700c x 20\n' > deliveries/velotrade-5490.txt
  printf 'item,trade,rrp\nFront light,14.00,27.50\nRear light,9.00,18.00\n' > price-lists/lumo-2027.csv
  printf 'item,trade,rrp\nFront light,12.50,25.00\nRear light,8.00,16.00\n' > price-lists/lumo-2026.csv
  printf 'Mon-Fri 9-6\nSat 9-4\nSun closed\n' > notes/opening-hours.txt
  printf 'Nadia Karim, 07700 900321, red Brompton, gears slipping, quoted 35\n' > notes/voicemail.txt
  printf 'Frames 5 years. Parts 12 months. Repair work 90 days.\n' > notes/warranty.txt
servers:
  db: exec mcp-sqlite-server "$ROOT/shop.db"
  files: exec mcp-server-filesystem "$ROOT"
  time: exec mcp-server-time --local-timezone Europe/London
