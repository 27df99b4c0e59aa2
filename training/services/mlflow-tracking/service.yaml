about: A start-up's experiments and model registry, on an MLflow tracking server
pip: [mlflow-skinny==2.22.0, flask==3.1.3, "sqlalchemy<2.1", "alembic<2", "gunicorn<24"]
programs: [curl]
setup: |
  export MLFLOW_DISABLE_TELEMETRY=true
  mlflow server --host 127.0.0.1 --port $PORT --workers 1 --backend-store-uri "sqlite:///$ROOT/mlflow.db" \
    --artifacts-destination "$ROOT/artifacts" &
  curl -s -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/health
  python "$HERE/seed.py"
  cat > rsta.yaml <<EOF
  expose: passthrough
  sources:
    - openapi: $HERE/openapi.yaml
      base_url: http://127.0.0.1:$PORT/api/2.0/mlflow
  EOF
servers:
  mlflow: exec rsta serve --config rsta.yaml
