"""Writes the PDF files."""

import pymupdf

SERVICES = [
    "Parties\nAlder Logistics engages Brightline Software.\nEffective 1 March 2026.",
    "Fees\nThe monthly fee is ${}.\nA late fee of 2% applies after 30 days.",
    "Termination\nEither party may terminate on {} days written notice.",
    "Signatures\nGoverned by the law of Oregon.\nSigned: R. Alder, M. Chen",
]
DOCUMENTS = {
    "msa-draft": ("Maya Chen", [page.format(n) for page, n in zip(SERVICES, ["", "6,000", 30, ""], strict=True)]),
    "msa-final": ("Tom Baird", [page.format(n) for page, n in zip(SERVICES, ["", "5,400", 60, ""], strict=True)]),
    "nda": ("Tom Baird", ["Mutual NDA\nConfidential Information stays protected for three years.", "Signatures"]),
    "lease": (
        "Harbor Estates",
        [
            "Premises\nUnit 7, 40 Dock Road. Tenant portal: harbor.example/portal",
            "Rent\nRent is $2,900 a month. The security deposit is $5,800.",
            "Repairs\nThe tenant repairs the interior. The landlord repairs the roof.",
            "Renewal\nOne option of five years, to be exercised by 30 June 2028.",
        ],
    ),
    "motion": ("Ana Cho", ["Motion to Compel\nCase 26-CV-0931", "Argument\nResponses were due 4 May.", "Relief"]),
    "exhibit-a": ("Ana Cho", ["Exhibit A\nEmail of 2 April: we will ship by Friday."]),
    "exhibit-b": ("Ana Cho", ["Exhibit B\nDelivery note 7714: 12 of 40 pallets received."]),
    "deposition": (
        "Verbatim Reporting",
        [
            "Appearances\nDeposition of Paul Grant, 9 September 2026.",
            "Direct\nQ. Who cancelled the order?\nA. Nina Ruiz did, by telephone.",
            "Cross\nQ. Did you see the pallets?\nA. I do not recall.",
            "Redirect\nQ. Was the dock open?\nA. Until six.",
            "Certificate\nReported by Joy Lin.",
        ],
    ),
    "affidavit": (
        "Ana Cho",
        ["Page 2 of 3\nI counted twelve pallets.", "Page 1 of 3\nI, Lee Park, swear:", "Page 3 of 3"],
    ),
    "survey": ("County Office", ["Survey of lot 14", "Boundary plan", "Surveyor's notes"]),
    "invoice": ("Verbatim Reporting", ["Invoice 2208\nDue 15 January 2027"]),
    "intake-form": ("Baird & Cho", ["Client intake"]),
    "intake-ruiz": ("Baird & Cho", ["Client intake"]),
}
CHARGES = [["Item", "Amount"], ["Attendance", "350"], ["Transcript", "920"], ["Rush delivery", "180"]]
INTAKE = {"client_name": "Nina Ruiz", "phone": "555-0152", "matter": "Contract dispute", "referred_by": "Lee Park"}

for name, (author, texts) in DOCUMENTS.items():
    pdf = pymupdf.open()
    for text in texts:
        pdf.new_page().insert_text((72, 90), text, fontsize=12)
    pdf.set_metadata({"title": name.replace("-", " ").title(), "author": author})
    first = pdf[0]
    if name in ("lease", "deposition"):
        pdf.set_toc([[1, text.split("\n")[0], number] for number, text in enumerate(texts, 1)])
    if name == "lease":
        area = pymupdf.Rect(260, 94, 400, 110)
        first.insert_link({"kind": pymupdf.LINK_URI, "from": area, "uri": "https://harbor.example/portal"})
    if name == "msa-draft":
        for number, remark in [(1, "Too high, ask for 5,400"), (2, "Change to 60 days")]:
            page = pdf[number]
            note = page.add_text_annot((420, 100), remark)
            note.set_info(title="Tom Baird")
            note.update()
    if name == "survey":
        pdf[1].set_rotation(180)
    if name == "invoice":
        for row, cells in enumerate(CHARGES):
            for column, cell in enumerate(cells):
                x, y = 72 + 180 * column, 150 + 24 * row
                first.draw_rect((x, y, x + 180, y + 24))
                first.insert_text((x + 6, y + 16), cell)
    if name.startswith("intake"):
        for row, (field, value) in enumerate(INTAKE.items()):
            first.insert_text((72, 144 + 40 * row), field.replace("_", " ").capitalize())
            widget = pymupdf.Widget()
            widget.field_name, widget.field_type = field, pymupdf.PDF_WIDGET_TYPE_TEXT
            widget.field_value = value if name == "intake-ruiz" else ""
            widget.rect = pymupdf.Rect(180, 130 + 40 * row, 450, 150 + 40 * row)
            first.add_widget(widget)
    pdf.save(f"{name}.pdf")
