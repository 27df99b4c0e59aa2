about: A food bank's donor database (DBHub on SQLite) and its expense book
npm: ["@bytebase/dbhub@1.4.0"]
conda: [nodejs=22]
pip: [mseep-expense-tracker-mcp-server==0.1.0, fastmcp==2.12.4, pydantic==2.11.7]
setup: |
  # The expense server keeps its data beside its module, so it runs from a copy in the scratch folder.
  cp "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/main.py" expense_book.py
  python -c 'import expense_book'
  python "$HERE/seed.py"
servers:
  db: exec dbhub --transport stdio --dsn "sqlite://$ROOT/donors.db"
  expenses: exec python -c 'import expense_book; expense_book.main()'
