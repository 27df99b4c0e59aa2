about: The support tickets of a point-of-sale vendor, in a Roundup tracker
pip: [roundup==2.6.0]
programs: [curl]
setup: |
  roundup-admin -i tracker install classic sqlite \
    "tracker_web=http://127.0.0.1:$PORT/desk/,mail_domain=tillpoint.example,mail_host=127.0.0.1,mail_debug=$ROOT/mail.log"
  sed -i 's/^password_pbkdf2_default_rounds.*/password_pbkdf2_default_rounds = 1000/' tracker/config.ini
  roundup-admin -i tracker initialise scratch
  python "$HERE/seed.py"
  python "$HERE/serve.py" &
  curl -s -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/
  cat > rsta.yaml <<EOF
  expose: passthrough
  sources:
    - openapi: $HERE/openapi.yaml
      base_url: http://127.0.0.1:$PORT/desk/rest/data
      headers:
        Authorization: Basic $(printf admin:scratch | base64)
        X-Requested-With: rest
        Origin: http://127.0.0.1:$PORT
        Referer: http://127.0.0.1:$PORT/desk/
  EOF
servers:
  desk: exec rsta serve --config rsta.yaml
