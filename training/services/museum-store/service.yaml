about: A town museum's collection inventory, with locations, loans and supplies, through SQLAlchemy on SQLite
pip: [mcp-sqlalchemy==0.2.4, pydantic==2.11.7]
setup: |
  python -c 'import sqlite3, sys; sqlite3.connect("museum.db").executescript(sys.stdin.read())' < "$HERE/seed.sql"
servers:
  collection: DATABASE_URL="sqlite:///$ROOT/museum.db" MCP_READ_ONLY=false exec mcp-sqlalchemy
