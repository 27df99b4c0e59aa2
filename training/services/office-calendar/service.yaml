about: A director's calendars and two meeting rooms, on a Radicale CalDAV server
pip: [cal-scheduler-mcp==1.1.3, radicale==3.9.0, mcp==2.0.0]
setup: |
  python "$HERE/seed.py"
  radicale --config "" --server-hosts 127.0.0.1:$PORT --auth-type none --storage-filesystem-folder "$ROOT/dav" &
  curl -s -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:$PORT/
programs: [curl]
servers:
  calendar: >-
    CALDAV_BASE_URL=http://127.0.0.1:$PORT CALDAV_USERNAME=ruth CALDAV_PASSWORD=scratch
    CAL_DEFAULT_TZ=Europe/Madrid exec cal-scheduler
