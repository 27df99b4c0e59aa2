"""Writes the ledger and the paperwork."""

from pathlib import Path

BANK, CARD, CASH = "Assets:Bank:Checking", "Liabilities:CreditCard", "Assets:PettyCash"
DUE, OWED, FEES = "Assets:Receivable", "Liabilities:Payable", "Income:Design"
# day in 2026, payee, narration, debit, credit, EUR
ENTRIES = [
    ("10-01", "Opening", "Opening balance", BANK, "Equity:Opening", 24000),
    ("10-01", "Opening", "Opening balance", "Assets:Bank:Savings", "Equity:Opening", 10000),
    ("10-02", "Bank", "Cash float", CASH, BANK, 300),
    *((f"{month}-03", "Kranich Estates", "Studio rent", "Expenses:Rent", BANK, 1450) for month in (10, 11, 12)),
    *((f"{month}-05", "Pixelsuite", "Licences", "Expenses:Software", CARD, 89) for month in (10, 11, 12)),
    ("10-08", "Miller Bakery", "Invoice 2026-041 packaging", DUE, FEES, 3200),
    ("10-15", "Miller & Sons", "Invoice 2026-042 signage", DUE, FEES, 1850),
    ("10-29", "Miller Bakery", "Payment of 2026-041", BANK, DUE, 3200),
    ("11-04", "Orbit Cycles", "Invoice 2026-043 website", DUE, FEES, 7400),
    ("11-09", "Railway", "Tickets to Leipzig", "Expenses:Travel", CARD, 142.6),
    ("11-10", "Hotel Linde", "Two nights in Leipzig", "Expenses:Travel", CARD, 236),
    ("11-12", "Zofia Nowak", "Illustrations, bill ZN-17", "Expenses:Freelancers", OWED, 960),
    ("11-16", "Trattoria Pino", "Client lunch", "Expenses:Office", CARD, 84.5),
    ("11-20", "Orbit Cycles", "Part payment of 2026-043", BANK, DUE, 4000),
    ("11-24", "Paperlane", "Toner", "Expenses:Office", BANK, 118.4),
    ("11-24", "Paperlane", "Toner", "Expenses:Office", BANK, 118.4),
    ("11-27", "Cafe Mono", "Invoice 2026-044 menu", DUE, FEES, 420),
    ("12-02", "Inkworks", "Brochures, bill IW-880", "Expenses:Printing", OWED, 615),
    ("12-04", "Inkworks", "Posters, bill IW-891", "Expenses:Printing", OWED, 240),
    ("12-08", "Luna Yoga", "Invoice 2026-045 logo", DUE, FEES, 1500),
    ("12-09", "Fotohaus", "Tripod", "Expenses:Equipment", CARD, 179),
    ("12-11", "Delta Books", "Invoice 2026-046 covers", DUE, FEES, 2100),
    ("12-14", "Fotohaus", "Refund for a returned lamp", CARD, "Expenses:Equipment", 45),
]
UNUSED = ["Expenses:Meals", "Expenses:BankFees", "Expenses:Utilities", "Expenses:Insurance", "Expenses:BadDebt"]
UNUSED += ["Expenses:Postage", "Income:Interest", "Equity:Drawings"]
PAPERS = {
    "inbox/stadtwerke-december.txt": "Stadtwerke. Electricity, 132.70 EUR, debited from checking on 2026-12-18.",
    "inbox/taxi-receipt.txt": "City Taxi, 2026-12-16, 27.40 EUR, paid in cash.",
    "inbox/seasure-premium.txt": "Seasure liability insurance. Bill S-5510 of 2026-12-20, 540.00 EUR, due 2027-01-20.",
    "inbox/kurier-1207.txt": "Blitz Kurier, 2026-12-07, 18.00 EUR, paid by credit card.",
    "inbox/kurier-1215.txt": "Blitz Kurier, 2026-12-15, 32.00 EUR, paid by credit card.",
    "inbox/fontsmith.txt": "Fontsmith font licence, 2026-12-12. 120.00 USD, charged to the card as 110.40 EUR.",
    "inbox/scan0007.txt": "Hotel Linde, Leipzig. 2026-11-10, two nights, 236.00 EUR. Paid.",
    "inbox/faktura-zn-19.txt": "Zofia Nowak, faktura ZN-19 z 2026-12-19. Ikony, 380.00 EUR, termin 14 dni.",
    "filed/kranich-lease.txt": "Rent 1,450 EUR a month, rising to 1,520 EUR on 2027-04-01. Notice: three months.",
    "filed/inkworks-iw-880.txt": "Inkworks bill IW-880. Brochures, 615.00 EUR, due 2027-01-02.",
    "statements/checking-2026-11.csv": "date,text,amount\n2026-11-03,Kranich Estates,-1450.00\n"
    "2026-11-20,Orbit Cycles,4000.00\n2026-11-24,Paperlane,-118.40\n2026-11-30,Account fee,-12.90",
    "statements/savings-2026-q4.csv": "date,text,amount\n2026-12-30,Interest,41.25",
    "clients.csv": "client,email,terms_days\nMiller Bakery,anne@millerbakery.example,30\n"
    "Miller & Sons,tom@millersons.example,30\nOrbit Cycles,ap@orbit.example,14\nLuna Yoga,hi@luna.example,14",
    "policy.md": "# Bookkeeping\nMileage is paid at 0.30 EUR a km.\nCorrect by a reversing entry, never by deleting.",
}

accounts = sorted({*UNUSED, *(account for entry in ENTRIES for account in entry[3:5])})
lines = ['option "operating_currency" "EUR"', *(f"2026-01-01 open {account}" for account in accounts)]
for number, (day, payee, narration, debit, credit, amount) in enumerate(sorted(ENTRIES), 101):
    lines += [f'\n2026-{day} * "{payee}" "{narration}"', f'  id: "tx{number}"']
    lines += [f"  {debit}  {amount:.2f} EUR", f"  {credit}"]
texts = {f"papers/{name}": text for name, text in PAPERS.items()} | {"ledger/main.bean": "\n".join(lines)}
for name, text in texts.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text + "\n")
