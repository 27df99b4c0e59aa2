import json
import os
from pathlib import Path

import boto3

BUCKETS = {
    "haven-office": {
        "reports/annual-2024.md": "# Annual report 2024\nHouseholds housed: 112\nIncome: 402,000\n",
        "reports/annual-2025.md": "# Annual report 2025\nHouseholds housed: 138\nIncome: 455,000\n",
        "reports/draft-trustees.md": "# Trustees' report (draft)\nReserves cover five months.\n",
        "reports/draft-funders.md": "# Funders' report (draft)\nWe ran 46 advice sessions.\n",
        "minutes/2026-09.txt": "Agreed to replace the boiler. Treasurer: Ian Roe.\n",
        "minutes/2026-11.txt": "Removed the old travel policy, proposed by Mina Shah. Next meeting 14 January.\n",
        "policies/safeguarding.md": "Lead: Mina Shah. Review due March 2027.\n",
        "policies/expenses.md": "Mileage: 40p a mile. Receipts needed above 10 pounds.\n",
        "inbox/scan0041.txt": "Invoice 881 from Dale Heating, boiler, 2,340 pounds, due 15 January 2027.\n",
        "inbox/scan0042.txt": "Grant letter from the Oak Trust: 15,000 pounds for 2027.\n",
        "inbox/Thumbs.db": "x",
    },
    "haven-website": {
        "hours.txt": "Mon-Fri 9-17\n",
        "banner.txt": "Winter appeal now on\n",
        "config.json": '{"donate_button": true, "maintenance": false, "phone": "01632 960111"}',
        "jobs/caseworker.md": "Caseworker. Closes 31 January 2027.\n",
        "jobs/driver.md": "Driver. Closed 30 September 2026.\n",
    },
    "haven-data": {
        "exports/referrals-2026-10.csv": "source,count\ncouncil,21\nself,14\nhospital,3\n",
        "exports/referrals-2026-11.csv": "source,count\ncouncil,26\nself,19\nhospital,5\n",
        "exports/beds.csv": "house,beds,occupied\nAlder,12,11\nBirch,8,8\nCedar,10,6\n",
        "exports/beds (copy).csv": "house,beds,occupied\nAlder,12,11\nBirch,8,8\nCedar,10,6\n",
        "tmp/part-0001": "a",
        "tmp/part-0002": "b",
        "tmp/part-0003": "c",
        "logs/sync-2026-12-01.log": "02:00 start\n02:01 ok, 50 rows\n",
        "logs/sync-2026-12-02.log": "02:00 start\n02:00 ERROR upload refused: column source is missing\n",
    },
    "haven-backups": {f"db/2026-{month:02}-01.sql": "-- dump\n" * month for month in range(7, 13)},
    "haven-test": {},
    "haven-old-site": {"index.html": "<h1>Haven</h1>", "about.html": "<p>Since 1998</p>"},
}

s3 = boto3.client("s3")
for bucket, objects in BUCKETS.items():
    s3.create_bucket(Bucket=bucket)
    for key, text in objects.items():
        s3.put_object(Bucket=bucket, Key=key, Body=text.encode(), ContentType="text/plain")

options = (
    f"endpoint={os.environ['AWS_ENDPOINT_URL']}&region=us-east-1&access_key_id=testing&secret_access_key=testing"
    "&disable_ec2_metadata=true&disable_config_load=true"
)
backends = [
    {"name": name, "url": f"s3://{name}?bucket={name}&{options}", "default": name == "haven-office"} for name in BUCKETS
]
Path("backends.json").write_text(json.dumps({"backends": backends}))
