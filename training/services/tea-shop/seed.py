"""Writes the shop's records and the warehouse's tables."""

import json
import sqlite3
from pathlib import Path
from typing import Any

# sku, name, euro cents, on hand, bin
PRODUCTS = [
    ("EG-100", "Earl Grey 100 g", 690, 84, "A1"),
    ("EG-250", "Earl Grey 250 g", 1490, 6, "A2"),
    ("SEN-100", "Sencha 100 g", 950, 40, "A3"),
    ("MAT-30", "Matcha 30 g", 2200, 0, "B1"),
    ("RIZ-500", "Rize black tea 500 g", 1100, 55, "B2"),
    ("ROO-100", "Rooibos 100 g", 580, 9, "B3"),
    ("POT-IRON", "Cast iron teapot", 4900, 12, "C1"),
    ("POT-GLASS", "Glass teapot", 2700, 21, "C2"),
    ("XMAS-100", "Christmas blend 100 g", 790, 130, "D1"),
]
CUSTOMERS = [
    ("Anne Miller", "Lindenweg 4", "Hamburg", "20095", "DE"),
    ("Tom Miller", "Kade 18", "Utrecht", "3511", "NL"),
    ("Marta Kowalska", "Prosta 20", "Warszawa", "00-850", "PL"),
    ("Diego Ruiz", "Calle Colon 7", "Valencia", "46004", "ES"),
    ("Emre Demir", "Oranienstrasse 31", "Berlin", "10999", "DE"),
    ("Greta Holm", "Storgatan 2", "Lund", "22220", "SE"),
    ("Priya Nair", "Ringstrasse 12", "Wien", "1010", "AT"),
    ("Clara Voss", "Hafenstrasse 9", "Kiel", "24103", "DE"),
]
# customer, status, quantities by product id
ORDERS = [
    (1, "delivered", {1: 2, 8: 1}),
    (3, "delivered", {3: 3}),
    (6, "shipped", {7: 1, 3: 1}),
    (4, "cancelled", {4: 2}),
    (5, "shipped", {5: 4}),
    (2, "paid", {2: 1}),
    (1, "paid", {6: 2}),
    (7, "paid", {4: 1, 8: 1}),
    (8, "pending", {1: 1, 6: 1}),
    (3, "paid", {9: 5}),
    (4, "pending", {3: 2}),
    (6, "pending", {1: 3}),
    (5, "paid", {8: 2}),
    (7, "delivered", {7: 1}),
    (8, "paid", {5: 1}),
]


def euros(cents: int) -> dict[str, Any]:
    return {"amount": cents / 100, "currency": "EUR"}


shop: dict[str, list[dict[str, Any]]] = {"products": [], "customers": [], "orders": [], "refunds": []}
for number, (sku, name, cents, _, _) in enumerate(PRODUCTS, 1):
    shop["products"].append({"id": number, "sku": sku, "name": name, "price": euros(cents), "active": True})
for number, (name, *place) in enumerate(CUSTOMERS, 1):
    address = dict(zip(("street", "city", "postcode", "country"), place, strict=True))
    email = name.lower().replace(" ", ".") + "@post.example"
    shop["customers"].append({"id": number, "name": name, "email": email, "address": address, "newsletter": True})
for number, (customer, status, quantities) in enumerate(ORDERS, 1):
    bought = [(PRODUCTS[product - 1], quantity) for product, quantity in quantities.items()]
    order = {"id": 1000 + number, "customerId": customer, "status": status, "placed": f"2026-12-{number + 9}"}
    order["lines"] = [{"sku": item[0], "quantity": count, "unitPrice": euros(item[2])} for item, count in bought]
    order["total"] = euros(sum(item[2] * count for item, count in bought))
    order["shipTo"] = shop["customers"][customer - 1]["address"]
    if status in ("shipped", "delivered"):
        order["shipment"] = {"carrier": "DHL", "tracking": f"JD00{7310 + number * 17}"}
    shop["orders"].append(order)
shop["refunds"].append({"id": 1, "orderId": 1004, "value": euros(4400), "reason": "Matcha out of stock"})
shop["discounts"] = [
    {"id": 1, "code": "WELCOME", "percent": 10, "expires": "2027-06-30"},
    {"id": 2, "code": "FRIENDS50", "percent": 50, "expires": "2027-12-31"},
    {"id": 3, "code": "WINTER", "percent": 15, "expires": "2027-01-15", "minimum": euros(3000)},
]
Path("shop.json").write_text(json.dumps(shop))
with sqlite3.connect("warehouse.db") as db:
    db.executescript("""
        CREATE TABLE stock (sku TEXT PRIMARY KEY, on_hand INTEGER, bin TEXT);
        CREATE TABLE purchase_orders (id INTEGER PRIMARY KEY, supplier, sku, quantity INTEGER, expected, status);
        INSERT INTO purchase_orders VALUES (1, 'Uji Leaf', 'MAT-30', 60, '2027-01-18', 'open'),
            (2, 'Cape Herbs', 'ROO-100', 100, '2027-01-04', 'open'),
            (3, 'Ceylon Direct', 'EG-250', 50, '2026-11-02', 'received');
    """)
    db.executemany("INSERT INTO stock VALUES (?, ?, ?)", [(sku, count, place) for sku, _, _, count, place in PRODUCTS])
