about: The Meilisearch engine behind a tea shop's website
pip: [meilisearch-mcp==0.7.0]
conda: [meilisearch=1.5.1]
setup: |
  meilisearch --no-analytics --http-addr 127.0.0.1:$PORT --master-key example-tea-shop-key --max-indexing-threads 1 &
  python "$HERE/seed.py"
servers:
  search: MEILI_HTTP_ADDR="http://127.0.0.1:$PORT" MEILI_MASTER_KEY=example-tea-shop-key exec meilisearch-mcp
