"""A night of a web shop's logs, with its runbooks and settings."""

import json
from pathlib import Path


def put(name: str, *lines: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n")


def log(name: str, usual: str, *events: str, day: int = 12) -> None:
    rows = [f"02:{minute:02}:00 INFO {usual}" for minute in range(0, 50, 2)] + list(events)
    lines = []
    for row in sorted(rows):
        time, level, message = row.split(" ", 2)
        record = {"timestamp": f"2025-08-{day}T{time}Z", "level": level, "message": message}
        if " request_id=" in message:
            record["message"], record["request_id"] = message.split(" request_id=")
        lines.append(json.dumps(record))
    put(f"logs/{name}.log", *lines)


log("checkout-2025-08-11", "order placed", "02:31:00 ERROR coupon SUMMER24 expired", day=11)
log(
    "checkout",
    "order placed",
    "02:10:05 INFO deployed version 5.8.1 by mkowalski",
    "02:13:40 WARN connection pool 9 of 10 in use",
    *(f"02:{minute}:11 ERROR connection pool exhausted request_id=req-70{minute}" for minute in range(14, 23)),
    "02:17:01 INFO order 8841 started request_id=req-a41f",
    "02:17:32 ERROR order 8841 failed: payment timeout request_id=req-a41f",
    "02:24:30 INFO rolled back to 5.8.0 by aosei",
    "02:31:00 ERROR coupon SUMMER24 expired",
)
log(
    "payments-eu",
    "charge accepted",
    "02:17:02 INFO charging order 8841 request_id=req-a41f",
    "02:17:31 ERROR provider Paylane timed out after 29s request_id=req-a41f",
    "02:33:09 INFO refund issued for order 8790 by jmiller",
    "02:35:00 DEBUG receipt sent to rosa.diaz@mail.example card 4111111111111111",
)
log("payments-us", "charge accepted", "02:05:10 WARN certificate expires in 6 days", "02:41:00 ERROR card declined")
log(
    "auth",
    "session renewed",
    *(f"02:03:{second} WARN login failed for tmiller" for second in range(10, 16)),
    "02:03:17 ERROR account tmiller locked",
    "02:28:12 INFO account guest-44 deleted by admin lbrandt",
)
log(
    "worker",
    "job finished",
    "02:07:00 WARN disk 91 percent full on /var/spool",
    "02:26:10 WARN memory at 500 of 512 MB in job thumbnails",
    "02:26:40 ERROR job thumbnails killed: out of memory",
    "02:44:00 ERROR job nightly-backup failed: no space left on device",
)
log("search", "query served", "02:19:00 WARN slow query 4200ms: garden chairs", "02:37:00 WARN slow query 900ms: lamp")
log("mailer", "mail sent", *(f"02:2{n}:30 ERROR relay refused: over 100 mails a minute" for n in range(4)))
HITS = [("/", 200), ("/cart", 200), ("/checkout", 502), ("/old-sale", 404), ("/search", 200), ("/", 200)]
put(
    "logs/nginx/access.log",
    *(
        f'192.0.2.{n % 4 + 10} - - [12/Aug/2025:02:{n + 5:02}:00 +0000] "GET {path} HTTP/1.1" {code} 512 "-" "Firefox"'
        for n, (path, code) in enumerate(HITS * 4)
    ),
)
put("logs/import-2024.log", "2024-11-02 10:00:00 INFO catalog import done")
put("logs/loadtest.log", "2025-07-01 10:00:00 INFO load test done")
put("runbooks/pool-exhausted.md", "# Pool exhausted", "Double pool_size in config/checkout.yaml. Tell the DB team.")
put("runbooks/out-of-memory.md", "# Out of memory", "Double memory_mb in config/worker.yaml.")
put("runbooks/disk-full.md", "# Disk full", "Empty /var/spool/tmp. Owner: Tom Miller")
put("runbooks/certificates.md", "# Certificates", "Renew 14 days ahead. Ask in #ops-old.")
put("config/checkout.yaml", "pool_size: 10")
put("config/worker.yaml", "memory_mb: 512")
put("config/mailer.yaml", "mails_per_minute: 250")
put("config/search.yaml", "log_level: info", "slow_query_ms: 500")
put("config/auth.yaml", "lock_after: 6", "session_minutes: 30")
put("config/payments-eu.yaml", "log_level: debug", "timeout_seconds: 29")
put("config/payments-us.yaml", "log_level: info", "timeout_seconds: 29")
put("config/rotation.yaml", "keep_days: 30", "compress: false")
put("incidents/2025-07-03-search.md", "# Search outage", "Status: open", "Cause: index rebuild")
put("incidents/2025-07-19-search.md", "# Slow search", "Status: open", "Cause: cold cache")
put("incidents/2025-06-10-dns.md", "# DNS outage", "Status: closed", "Duration: 40 minutes")
put("incidents/template.md", "# Title", "Status:", "Start:", "End:", "Cause:")
put("oncall.md", "Week 33: Ama Osei", "Week 34: Jo Miller", "Week 35: Lars Brandt")
put("handover.md", "# Handover")
put("status.txt", "Checkout is degraded.")
