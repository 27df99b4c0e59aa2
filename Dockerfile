# See docs/guides/operating.md. This file has not been built by the project's tests.
FROM python:3.11-slim

# LightGBM links to OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY rsta /source/rsta
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[notify,postgres,parquet,xlsx]' \
    && useradd --create-home --uid 10001 rsta \
    && install -d -o rsta /var/lib/rsta /var/cache/rsta

USER rsta
ENV RSTA_DATA_DIR=/var/lib/rsta RSTA_CACHE_DIR=/var/cache/rsta HF_HOME=/var/cache/rsta/hub RSTA_LOG_FORMAT=json
# Mount the folder with rsta.yaml here.
WORKDIR /service
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz', timeout=5)"]
ENTRYPOINT ["rsta"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "8000"]
