from pathlib import Path

from openpyxl import Workbook


def book(path, sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    Path(path).parent.mkdir(exist_ok=True)
    workbook.save(path)


def table(text):
    return [
        [float(cell) if cell.replace(".", "", 1).isdigit() else cell for cell in line.split(",")]
        for line in text.split(";")
    ]


standards = table("pg/mL,OD1,OD2;0,0.05,0.06;31,0.14,0.15;125,0.42,0.44;500,1.31,1.35;1000,2.28,2.33")
book(
    "assays/elisa_il6_run1.xlsx",
    {
        "Standards": standards,
        "Samples": table("Sample,OD1,OD2,Note;P01,0.61,0.64,;P02,1.12,1.09,;P03,0.33,0.91,;P04,2.95,3.01,"),
    },
)
book(
    "assays/elisa_il6_run2.xlsx",
    {
        "Standards": standards,
        "Samples": table("Sample,OD1,OD2,Note;P03,0.35,0.37,repeat;P05,0.72,0.7,;P06,0.18,0.2,;P07,14.1,1.44,"),
    },
)
book(
    "assays/mtt.xlsx",
    {
        "Template": table("Dose uM,Rep1,Rep2,Rep3;0;1;10;100"),
        "Cisplatin": table(
            "Dose uM,Rep1,Rep2,Rep3;0,1.21,1.18,1.24;1,1.05,1.09,1.02;10,0.58,0.62,0.55;100,0.11,0.09,0.12"
        ),
    },
)
book(
    "inventory.xlsx",
    {
        "Reagents": table(
            "Reagent,Lot,Units,Expires,Location;DMEM,D2291,14,2027-05-01,Cold room;"
            "FBS,F1180,3,2027-09-30,Freezer A;Trypsin,T0457,6,2026-11-15,Freezer A;"
            "PBS,P7731,20,2028-01-01,Shelf 2;Pen-Strep,S3302,1,2026-10-31,Freezer B;"
            "MTT,M0919,2,2027-03-01,Fridge 1;DMSO,X5520,4,2029-01-01,Flammables"
        ),
        "Antibodies": table(
            "Antibody,Host,Dilution,Box;anti-actin,mouse,1:5000,A1;anti-p53,mouse,1:1000,A2;"
            "anti-p53,rabbit,1:500,A3;anti-GAPDH,rabbit,1:2500,B1"
        ),
        "Cell lines": table(
            "Line,Passage,Vials,Rack,Mycoplasma,Last updated by;HeLa,12,8,R1,negative,Mei;"
            "HEK293,9,5,R1,negative,Jonas;HEK293T,21,6,R2,negative,Mei;A549,15,2,R3,pending,Farah;"
            "MCF-7,7,4,R3,positive,Jonas"
        ),
    },
)
book(
    "equipment.xlsx",
    {
        "Calibration": table(
            "Instrument,Last,Next,Owner;Pipette P200,2026-06-02,2026-12-02,Mei;"
            "Pipette P1000,2026-06-02,2026-12-02,Mei;Balance,2026-09-14,2027-09-14,Jonas;"
            "pH meter,2026-11-20,2027-02-20,Farah"
        ),
        "Confocal": table(
            "Date,Slot,User;2027-01-05,am,Mei;2027-01-05,pm,;2027-01-06,am,Jonas;2027-01-06,pm,Farah;"
            "2027-01-07,am,;2027-01-07,pm,"
        ),
    },
)
for name, text in {
    "protocols/elisa.md": (
        "# IL-6 ELISA\nBlock 1 h at room temperature.\nWash 3 times.\nRead at 450 nm.\n"
        "Repeat a sample if its duplicates differ by more than 20%.\n"
    ),
    "protocols/mtt.md": (
        "# MTT\nSeed 5000 cells per well.\nIncubate with MTT for 4 h.\nDissolve in DMSO and read at 570 nm.\n"
    ),
    "protocols/western_draft.md": "# Western (wet transfer)\nTransfer 90 min at 100 V.\n",
    "protocols/western_draft2.md": "# Western (semi-dry)\nTransfer 30 min at 25 V.\n",
    "exports/reader_1218.csv": (
        "# doxorubicin MTT\ndose,r1,r2,r3\n0,1.30,1.27,1.33\n1,0.84,0.80,0.88\n10,0.29,0.31,0.27\n100,0.06,0.05,0.07\n"
    ),
    "exports/nanodrop_1215.csv": "sample,ng_ul,260_280\nRNA1,412,2.04\nRNA2,88,1.62\nRNA3,356,2.01\n",
    "exports/untitled.txt": "Incubator 2, December: CO2 5.0%, 37.1 C\n",
    "exports/packing_slip.txt": "Glutamine, lot G8841, 5 units, expires 2027-12-01, store in Freezer B\n",
}.items():
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
