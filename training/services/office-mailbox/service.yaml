about: A managing director's mailbox, on a local IMAP server, and a clock
pip: [mcp-email-server==1.13.3, pymap==0.36.7, aiosmtpd==1.4.6, mcp-server-time==2025.9.25]
setup: |
  pymap --host 127.0.0.1 --port $PORT --no-tls --no-service admin --no-service managesieve --no-service swim \
    dict --demo-user helena --demo-password scratch &
  python "$HERE/smtp_sink.py" &
  python "$HERE/seed.py"
servers:
  mail: |
    for setting in ACCOUNT_NAME=helena "FULL_NAME=Helena Brandt" EMAIL_ADDRESS=helena@nordkai.example \
      USER_NAME=helena PASSWORD=scratch IMAP_HOST=127.0.0.1 IMAP_PORT=$PORT IMAP_SSL=false \
      SMTP_HOST=127.0.0.1 SMTP_PORT=$PORT2 SMTP_SSL=false SENT_FOLDER_NAME=Sent DRAFTS_MAILBOX=Drafts \
      "ALLOWED_RECIPIENTS=*@*.example"; do
      export "MCP_EMAIL_SERVER_$setting"
    done
    exec mcp-email-server stdio
  time: exec mcp-server-time --local-timezone Europe/Berlin
