"""Writes the matter folders and a few archives."""

from pathlib import Path
from zipfile import ZipFile, ZipInfo

LEASE = "LEASE\nLandlord: Harbor Estates\nTenant: Novak Bakery\nRent: {} per month\nTerm: 5 years\nNotice: {} days"
PHOTO_LOG = "Photo log\n1. Wet floor, aisle 4\n2. No warning sign\n3. Torn sleeve"
FILES = {
    "matters/miller-v-greenmart/intake.txt": "Client: Dana Miller\nPhone: 555-0141\nFall on 2026-02-11\nAttorney: Cho",
    "matters/miller-v-greenmart/complaint.txt": "Case 26-CV-1182\nDana Miller v. Greenmart\nDamages sought: $85,000",
    "matters/miller-v-greenmart/deposition-ortiz.txt": "Q. Who removed the warning sign?\nA. Kevin Doyle, at two.\n"
    "Q. Was the video kept?\nA. It was overwritten after 30 days.",
    "matters/miller-v-greenmart/exhibits/photo-log.txt": PHOTO_LOG,
    "matters/miller-v-greenmart/exhibits/medical-bills.csv": "provider,amount\nCity ER,4200\nOrtho Group,7850\nPT,1960",
    "matters/miller-v-greenmart/strategy.txt": "PRIVILEGED\nClient would accept $52,000.",
    "matters/miller-estate/intake.txt": "Client: Robert Miller\nPhone: 555-0177\nDecedent: Ada Miller\nAttorney: Baird",
    "matters/miller-estate/inventory.csv": "asset,value\nHouse,310000\nSavings,48200\nCar,6500",
    "matters/miller-estate/will-summary.txt": "Executor: Robert Miller\nHeirs: Robert Miller, June Park",
    "matters/novak-lease/intake.txt": "Client: Novak Bakery\nPhone: 555-0119\nAttorney: Cho",
    "matters/novak-lease/lease-v1.txt": LEASE.format("$3,400", 60),
    "matters/novak-lease/lease-v2.txt": LEASE.format("$3,150", 90),
    "matters/novak-lease/cover-letter.txt": "Dear Ms. Novack,\nThe revised lease is enclosed.\nThanks, Ms. Novack.",
    "matters/okafor-employment/intake.txt": "Client: Sam Okafor\nPhone: 555-0163\nAttorney: Baird",
    "matters/okafor-employment/demand-draft.txt": "DRAFT\nDelta Freight owes $24,000 in overtime.",
    "matters/okafor-employment/witnesses.txt": "Lena Fox, dispatcher\nOmar Reed, driver",
    "matters/okafor-employment/call-notes.txt": "PRIVILEGED\nClient kept his own time sheets.",
    "closed/tran-2023/closing-letter.txt": "Settled for $18,000. Closed 2023-06-30. Keep until 2030.",
    "closed/weiss-2022/closing-letter.txt": "Dismissed. Closed 2022-10-04. Keep until 2029.",
    "templates/engagement.txt": "Dear [CLIENT],\nWe will represent you in [MATTER] at $275 per hour.",
    "templates/records-request.txt": "To [PROVIDER]:\nPlease send all records of [CLIENT] within 30 days.",
    "templates/fax-cover.txt": "Baird & Cho\n12 Court Street\nFax 555-0100",
    "office/deadlines.csv": "matter,what,due\nmiller-v-greenmart,expert disclosure,2027-01-22\n"
    "miller-estate,inventory filing,2027-02-05\nokafor-employment,agency charge,2027-03-01",
    "office/mail-log.txt": "12-01 in: Greenmart answer\n12-04 out: Novak lease v2\n12-09 in: probate notice\n"
    "12-15 out: records request, City ER",
    "office/vendors.txt": "Court reporter: Verbatim, 555-0190\nProcess server: Swift, 555-0191\nCourier: Zip, 555-0192",
    "inbox/scan-118.txt": "Probate court notice: Estate of Ada Miller, hearing on 2027-02-19, room 3.",
    "inbox/scan-119.txt": "Delta Freight pay stub for Sam Okafor, week 32: 58 hours.",
    "inbox/log-copy.txt": PHOTO_LOG,
    "inbox/voicemail.txt": "Ms. Novak asks whether the patio is part of the premises.",
}
ARCHIVES = {
    "inbox/greenmart-production-1.zip": {
        "GM001-incident-report.txt": "Spill reported 13:40.",
        "GM002-rota.txt": "Doyle",
    },
    "inbox/greenmart-production-2.zip": {"GM003-cleaning-log.txt": "Aisle 4 last checked at 11:05 by K. Doyle."},
    "inbox/bank-statements.zip": {"ada-miller-oct.txt": "Balance 48,050", "ada-miller-nov.txt": "Balance 48,200"},
    "closed/archive-2021.zip": {"lopez/closing.txt": "Settled for $9,500.", "hart/closing.txt": "Won at trial."},
}

for name, text in FILES.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text + "\n")
for name, members in ARCHIVES.items():
    with ZipFile(name, "w") as archive:
        for member, text in members.items():
            archive.writestr(ZipInfo(member, (2026, 11, 30, 9, 0, 0)), text)
Path("outbox").mkdir()
