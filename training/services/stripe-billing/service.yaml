about: A software firm's customers, subscriptions and payments, on a local stand-in for Stripe
pip: [localstripe==1.15.10]
programs: [curl]
setup: |
  python "$HERE/serve.py" &
  curl -s -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/
  python "$HERE/seed.py"
  cat > rsta.yaml <<EOF
  expose: passthrough
  sources:
    - openapi: $HERE/openapi.yaml
      base_url: http://127.0.0.1:$PORT/v1
      headers: {Authorization: Bearer sk_test_scratch}
  EOF
servers:
  stripe: exec rsta serve --config rsta.yaml
