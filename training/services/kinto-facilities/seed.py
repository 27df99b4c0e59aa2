import json
import os
import time
from pathlib import Path

import requests

URL = f"http://127.0.0.1:{os.environ['PORT']}/v1"
session = requests.Session()
session.auth = ("ops", "example")
for _ in range(240):
    try:
        document = session.get(f"{URL}/__api__").json()
        break
    except requests.ConnectionError:
        time.sleep(0.25)
document["paths"] = {path: item for path, item in document["paths"].items() if path.startswith("/buckets")}
Path("kinto.json").write_text(json.dumps(document))


def put(path, **data):
    session.put(f"{URL}/buckets/{path}", json={"data": data}).raise_for_status()


def collection(path, fields, rows):
    put(path)
    for key, *values in rows:
        put(f"{path}/records/{key}", **dict(zip(fields.split(), values, strict=True)))


for bucket in ("depot", "config", "pilot-2025"):
    put(bucket)
collection(
    "depot/collections/vehicles",
    "model status driver mileage inspection_due",
    [
        ("van-01", "Ford Transit", "active", "R. Patel", 81200, "2027-01-20"),
        ("van-02", "Ford Transit", "workshop", "S. Patel", 120450, "2027-04-02"),
        ("van-03", "Renault Master", "active", "K. Novak", 43900, "2027-06-11"),
        ("van-04", "Iveco Daily", "active", None, 15800, "2027-01-09"),
        ("truck-01", "DAF LF", "active", "M. Osei", 210300, "2027-03-15"),
    ],
)
collection(
    "depot/collections/contractors",
    "name trade phone insured_until approved",
    [
        ("c1", "Apex Electrical", "electrical", "01632 960101", "2027-08-01", True),
        ("c2", "Apex Roofing", "roofing", "01632 960102", "2027-05-15", True),
        ("c3", "Clearflow", "plumbing", "01632 960103", "2026-10-31", True),
        ("c4", "Lindqvist Doors", "doors", "01632 960104", "2027-11-30", False),
    ],
)
collection(
    "depot/collections/incidents",
    "summary severity status reported_by",
    [
        ("inc-41", "Oil spill at dock 2", "medium", "closed", "K. Novak"),
        ("inc-42", "Roller door jammed at dock 1", "high", "open", "M. Osei"),
        ("inc-43", "Lighting failure in aisle 4", "low", "open", "R. Patel"),
        ("inc-44", "Lighting failure in car park", "low", "open", "L. Byrne"),
        ("inc-45", "Roof leak above packing area", "medium", "open", "L. Byrne"),
        ("inc-46", "Test entry, please ignore", "low", "open", "IT"),
    ],
)
collection(
    "depot/collections/badges",
    "holder zones active",
    [
        ("b-100", "L. Byrne", ["office"], True),
        ("b-101", "T. Marsh", ["office", "warehouse"], True),
        ("b-102", "H. Lindgren", ["warehouse", "cold-store"], True),
        ("b-103", "Visitor", ["office"], True),
    ],
)
collection("depot/collections/import-scratch", "row", [("r1", 1)])
collection(
    "config/collections/settings",
    "value",
    [
        ("gate-opens", "06:00"),
        ("gate-closes", "20:00"),
        ("cold-store-max-celsius", 5),
        ("yard-speed-limit-mph", 10),
        ("on-call-manager", "L. Byrne"),
        ("carrier-cutoff-london-time", "16:30"),
        ("fax-number", "01632 960999"),
    ],
)
collection(
    "config/collections/flags", "enabled", [("night-shift", False), ("sms-alerts", True), ("self-check-in", False)]
)
collection("pilot-2025/collections/lockers", "holder", [("l1", "demo")])
put("depot/groups/fire-wardens", members=["account:lbyrne", "account:mosei"])
put("depot/groups/first-aiders", members=["account:knovak", "account:tmarsh"])
put("depot/groups/summer-temps", members=[])
put("config/collections/settings/records/cold-store-max-celsius", value=4)
session.delete(f"{URL}/buckets/depot/collections/badges/records/b-103").raise_for_status()
