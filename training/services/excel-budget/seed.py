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


def opex(factor):
    lines = {"Rent": 42000, "Software": 18500, "Travel": 9000, "Marketing - events": 15000, "Marketing - online": 22000}
    lines |= {"Training": 4000, "Legal": 6500, "Insurance": 5200}
    rows = [["Line", "Q1", "Q2", "Q3", "Q4", "Year"]]
    for n, (line, amount) in enumerate(lines.items(), 2):
        rows.append([line, *(round(amount * factor) + 250 * q for q in range(4)), f"=SUM(B{n}:E{n})"])
    return [*rows, ["Total", *(f"=SUM({c}2:{c}9)" for c in "BCDEF")]]


heads = [["Department", "FTE", "Average salary", "Cost"]]
for n, row in enumerate(
    [("Sales", 12, 58000), ("Engineering", 21, 76000), ("Support", 8, 39000), ("Finance", 4, 61000)], 2
):
    heads.append([*row, f"=B{n}*C{n}*(1+Assumptions!$B$2)"])
assumptions = [
    ["Driver", "Value"],
    ["Employer on-cost", 0.21],
    ["Inflation", 0.025],
    ["EUR/USD", 1.08],
    ["Tax rate", 0.25],
]
book(
    "budget_2027.xlsx",
    {
        "Opex": opex(1),
        "Headcount": heads,
        "Assumptions": assumptions,
        "Scratch": [["test", 1]],
        "Sheet3": [["Board meets 14 January"]],
    },
)
book("budget_2026.xlsx", {"Opex": opex(0.92)})
sales = [["Month", "Region", "Rep", "Product", "Revenue"]]
for n in range(24):
    region, rep = [("North", "A. Weber"), ("South", "L. Costa"), ("West", "J. Weber"), ("East", "M. Sato")][n % 4]
    sales.append(
        [["Oct", "Nov", "Dec"][n // 8], region, rep, ["Licence", "Services"][n // 4 % 2], 8000 + n * 3700 % 11000]
    )
targets = [["Region", "Target"], ["North", 80000], ["South", 75000], ["West", 90000], ["East", 70000]]
trend = [["Month", "Revenue"], ["Jul", 88000], ["Aug", 79500], ["Sep", 97200], ["Oct", 101600], ["Nov", 96400]]
book("sales_q4.xlsx", {"Deals": sales, "Targets": targets, "Trend": trend})
claims = [
    ["Claim", "Employee", "Category", "Amount", "Status", "Updated by"],
    ["C-301", "Ana Miller", "Hotel", 412.5, "Submitted", "Ana Miller"],
    ["C-302", "Greg Miller", "Taxi", 64, "Submitted", "Greg Miller"],
    ["C-303", "Yuki Mori", "Flight", 980, "Submitted", "Yuki Mori"],
    ["C-304", "Paul Girard", "Meals", 238, "Rejected", "Helen Cho"],
    ["C-305", "Ines Duarte", "Train", 1190, "Submitted", "Ines Duarte"],
    ["C-306", "Sam Reid", "Hotel", 530, "Approved", "Helen Cho"],
]
vendors = [
    ["Vendor", "Terms", "Annual spend"],
    ["Norbit Ltd", 30, 18000],
    ["Cleanway", 14, 7200],
    ["Norbit Ltd Cloud", 30, 41000],
    ["Paperline", 45, 2900],
    ["Cleanway", 14, 7200],
]
book(
    "expenses.xlsx",
    {
        "Claims": claims,
        "Vendors": vendors,
        "Policy": [["Category", "Limit"], ["Hotel", 450], ["Taxi", 80], ["Meals", 120], ["Flight", 1200]],
    },
)
model = [["Price", 49], ["Units", 3000], ["Unit cost", 31], ["Fixed costs", 72000], ["Profit", "=(B1-B3)*B2-B4"]]
book("pricing.xlsx", {"Model": model})
cash = [
    ["Month", "In", "Out", "Net"],
    ["Jan", 120000, 104000, "=B2-C2"],
    ["Feb", 98000, 111000, "=B3-C3"],
    ["Mar", 131000, 108000, "=B4+C4"],
    ["Apr", 102000, 109500, "=B5-C5"],
]
book("cashflow.xlsx", {"Forecast": cash})
Path("bank_december.csv").write_text(
    "Date,Payee,Amount\n2026-12-01,Landlord,-14000\n2026-12-04,Norbit Ltd,-1500\n2026-12-09,Brandt,20160\n"
)
