# Two replicas on one PostgreSQL. See docs/guides/operating.md. This file has not been run by the project's tests.
services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: rsta
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes: ["log:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rsta]
      interval: 2s
      retries: 30
    restart: unless-stopped

  rsta:
    build: .
    deploy: {replicas: 2}
    depends_on:
      database: {condition: service_healthy}
    environment:
      RSTA_DATABASE_URL: postgresql://rsta@database/rsta
      PGPASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - ${SERVICE_FOLDER:?Set SERVICE_FOLDER to the folder with rsta.yaml}:/service:ro
      - cache:/var/cache/rsta
    ports: ["127.0.0.1:8000-8001:8000"]
    # Longer than `http.grace`.
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  log:
  cache:
