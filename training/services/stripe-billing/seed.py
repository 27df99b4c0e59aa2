"""Creates plans, customers and their payments."""

import json
import os
from typing import Any
from urllib.request import Request, urlopen

# name, email, plan, seats, one-off charges in euro cents
CUSTOMERS = [
    ("Anne Miller", "anne@millerbakery.example", "starter", 1, {"Onboarding call": 9000}),
    ("Tom Miller", "tom@millersons.example", "starter", 1, {"Data import": 15000}),
    ("Orbit Cycles", "ap@orbit.example", "team", 4, {}),
    ("Luna Yoga", "hi@luna.example", "starter", 1, {}),
    ("Delta Books", "pay@deltabooks.example", None, 0, {"Training day": 48000, "Training day (retry)": 48000}),
    ("Baltyk Trans", "biuro@baltyk.example", "team", 2, {}),
    ("Puerto Sur", "diego@puertosur.example", None, 0, {"Custom report": 12000}),
    ("Cafe Mono", "mono@cafemono.example", "starter", 1, {}),
    ("Bogaz Lojistik", "emre@bogaz.example", None, 0, {}),
    ("Holm Partners", "greta@holm.example", "team", 3, {}),
    ("Test Account", "test@shiftly.example", None, 0, {}),
    ("Riga Port", "olga@rigaport.example", None, 0, {"SMS bundle": 2500, "Badge printer": 21900}),
    ("Voss Legal", "clara@voss.example", "team-yearly", 1, {}),
    ("Minato Foods", "sato@minato.example", None, 0, {"Setup fee": 20000}),
]


def post(path: str, **body: Any) -> str:
    headers = {"Authorization": "Bearer sk_test_scratch", "Content-Type": "application/json"}
    with urlopen(Request(f"http://127.0.0.1:{os.environ['PORT']}/v1/{path}", json.dumps(body).encode(), headers)) as r:
        return str(json.load(r)["id"])


product = post("products", name="Shiftly", type="service")
for plan, amount in {"starter": 1900, "team": 4900, "team-yearly": 49000, "legacy-basic": 900}.items():
    interval = "year" if "yearly" in plan else "month"
    post("plans", id=plan, nickname=plan, product=product, amount=amount, currency="eur", interval=interval)
post("coupons", id="WELCOME10", percent_off=10, duration="once")
post("coupons", id="SUMMER25", percent_off=25, duration="repeating", duration_in_months=3)
post("tax_rates", display_name="VAT", percentage=19, inclusive=False, jurisdiction="DE")
for name, email, subscribed, seats, charges in CUSTOMERS:
    number = "5555555555554444" if name.startswith(("H", "V")) else "4242424242424242"
    token = post("tokens", card={"number": number, "exp_month": len(name) % 12 + 1, "exp_year": 2031, "cvc": "123"})
    customer = post("customers", name=name, email=email, source=token)
    if subscribed:
        post("subscriptions", customer=customer, items=[{"plan": subscribed, "quantity": seats}])
    for description, amount in charges.items():
        charge = post("charges", customer=customer, amount=amount, currency="eur", description=description)
        if description == "SMS bundle":
            post("refunds", charge=charge, amount=1000)
    if name == "Bogaz Lojistik":
        post("charges", customer=customer, amount=30000, currency="eur", description="Hardware deposit", capture=False)
    if name in ("Puerto Sur", "Minato Foods"):
        post("invoiceitems", customer=customer, amount=7500, currency="eur", description="Extra storage")
