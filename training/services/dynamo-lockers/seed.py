import boto3

dynamodb = boto3.resource("dynamodb")


def table(name, keys, columns, rows):
    made = dynamodb.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": k, "KeyType": t} for k, t in zip(keys, ["HASH", "RANGE"], strict=False)],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in keys],
        BillingMode="PAY_PER_REQUEST",
        Tags=[{"Key": "team", "Value": "platform"}, {"Key": "legacy", "Value": "true"}],
    )
    for row in rows:
        made.put_item(Item=dict(zip(keys + columns.split(), row, strict=True)))


customers = [
    ("c-101", "Lena Vogt", "lena@example.org", "free"),
    ("c-102", "Markus Vogt", "markus@example.org", "plus"),
    ("c-103", "Arjun Mehta", "arjun@example.org", "free"),
    ("c-104", "Sofia Costa", "sofia@example.org", "plus"),
    ("c-105", "Dana Brook", "dana@example.org", "free"),
    ("c-106", "Load Test", "loadtest@example.org", "free"),
]
table("customers", ["customer_id"], "full_name email tier", customers)
parcels = [
    ("P-7001", "c-101", "station-north", "waiting", 2),
    ("P-7002", "c-102", "station-south", "collected", 1),
    ("P-7003", "c-103", "campus", "waiting", 9),
    ("P-7004", "c-104", "campus", "in_transit", 0),
    ("P-7005", "c-104", "station-north", "waiting", 4),
    ("P-7006", "c-105", "station-south", "waiting", 1),
    ("P-7007", "c-101", "campus", "returned", 14),
    ("P-7008", "c-102", "station-north", "in_transit", 0),
]
table("parcels", ["parcel_id"], "customer_id site state days_held", parcels)
lockers = [
    (site, f"A{n}", "SML"[n % 3], "jammed" if (site, n) in {("campus", 2), ("station-south", 4)} else "ok")
    for site in ("station-north", "station-south", "campus")
    for n in range(1, 5)
]
table("lockers", ["site", "door"], "box_size health", lockers)
events = [
    ("P-7002", "2026-12-01T09:10", "deposited", "courier-4"),
    ("P-7002", "2026-12-02T17:45", "collected", "c-102"),
    ("P-7007", "2026-11-10T08:30", "deposited", "courier-2"),
    ("P-7007", "2026-11-24T10:05", "pickup code deleted", "ops-jana"),
    ("P-7007", "2026-11-24T11:20", "returned", "courier-4"),
]
table("parcel_events", ["parcel_id", "at"], "event actor", events)
flags = [("sms_reminders", True, 100), ("qr_pickup", False, 0), ("qr_returns", False, 0), ("old_map", True, 5)]
table("feature_flags", ["flag"], "enabled rollout", flags)
table("sessions", ["token"], "customer_id expires_at", [("s-1", "c-103", 1900000000), ("s-2", "c-105", 1900000500)])
table("parcels_tmp", ["parcel_id"], "", [])
table("loadtest_2025", ["run"], "rps", [("r1", 400)])
dynamodb.meta.client.create_backup(TableName="customers", BackupName="customers-before-migration")
