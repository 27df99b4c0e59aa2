"""Writes the home folder and the remembered people."""

import json
from pathlib import Path

FILES = {
    "Recipes/lemon-drizzle.txt": "225 g butter\n225 g sugar\n4 eggs\n225 g flour\n2 lemons\nBake 45 minutes at 180 C.",
    "Recipes/scones.txt": "350 g flour\n85 g butter\n175 ml milk\nBake 20 minutes at 220 C.",
    "Recipes/walnut-loaf.txt": "200 g flour\n100 g walnuts\n150 g dates\n1 egg\nBake an hour at 170 C.",
    "Recipes/leek-soup.txt": "3 leeks\n2 potatoes\n1 litre stock\n100 ml cream\nServes four.",
    "Letters/council-hedge-draft.txt": "Dear Sir or Madam,\nThe hedge on Mill Lane blocks the path.\nEdith Marlow",
    "Letters/council-bins-draft.txt": "Dear Sir or Madam,\nOur bins were missed on 3 and 10 November.\nEdith Marlow",
    "Letters/to-margaret.txt": "Dear Margaret,\nI shall arrive on the 14th by the noon train.\nLove, Edith",
    "Book club/reading-list.md": "# Reading list\n- January: Middlemarch (host: Harold)\n"
    "- February: Stoner (host: Margaret Ellis)\n- March: Cranford (host: Edith)",
    "Book club/minutes-october.txt": "Present: Edith, Harold, Margaret Ellis.\nDues raised to 12 pounds by Harold.",
    "Book club/minutes-november.txt": "Present: Edith, Harold, Priya.\nPriya moved that we drop Ulysses. Carried.",
    "Household/boiler.txt": "Last serviced 9 March 2026 by Dawson Heating, 01632 960411.\nWarranty ends June 2029.",
    "Household/meter-readings.csv": "date,gas,electricity\n2026-09-01,4120,18230\n2026-10-01,4165,18410\n"
    "2026-11-01,4270,18655",
    "Household/insurance-2025.txt": "Home policy HP-2291. Premium 312 pounds. Excess 100 pounds.",
    "Household/insurance-2026.txt": "Home policy HP-2291. Premium 358 pounds. Excess 150 pounds.",
    "Household/shopping.txt": "tea\nmarmalade\nstamps\nbird seed",
    "Garden/planting.txt": "Sweet peas: sow in February\nDahlias: plant in May\nTulips: plant in November",
    "Garden/seed-order.txt": "2 x runner beans\n1 x chard\n3 x cosmos",
    "Choir/rehearsals.txt": "Tuesdays at 19:00, St Anne's hall.\nSpring concert: 17 April.",
    "Family/calls.txt": "Clara: Sundays at 09:00 my time\nTom: Wednesdays at 18:30 my time",
    "Family/card-list.txt": "Margaret Shaw, 4 Quay Street, Whitby\nHarold Finch, 18 Elm Road, Ludlow",
    "Downloads/scan0041.txt": "Optician's receipt, 12 November 2026. Reading glasses, 89 pounds.",
    "Downloads/scan0042.txt": "Rail ticket, Ludlow to Whitby, 14 January, coach C, seat 22.",
    "Downloads/untitled.txt": "Autumn\nThe chalk is down, the bell is still,\nthe leaves take register on the hill.",
    "Downloads/water-bill.txt": "Water, July to December 2026: 204 pounds, due 20 January.",
    "Downloads/chutney.txt": "1 kg green tomatoes\n2 onions\n300 ml vinegar\n250 g sugar",
}
PEOPLE = {
    "Edith Marlow": ["The user", "Taught English until 2019", "Lives in Ludlow"],
    "Clara Marlow": ["Lives in Sydney", "Birthday is 2 May", "Works as a vet"],
    "Tom Marlow": ["Lives in Toronto", "Birthday is 19 August", "Drives a blue Volvo"],
    "Ivy Marlow": ["Born in 2018", "Allergic to nuts", "Learning the recorder"],
    "Margaret Shaw": ["Lives in Whitby", "Likes freesias"],
    "Margaret Ellis": ["Book club member", "Vegetarian"],
    "Harold Finch": ["Book club treasurer", "Telephone 01632 960128"],
    "Priya Nair": ["Book club member", "Former pupil"],
    "Colin Webb": ["Window cleaner", "Comes on first Mondays"],
    "Dr Osei": ["Family doctor", "Surgery is closed on Thursdays"],
}
RELATIONS = [
    ("Clara Marlow", "daughter of", "Edith Marlow"),
    ("Tom Marlow", "son of", "Edith Marlow"),
    ("Ivy Marlow", "daughter of", "Clara Marlow"),
    ("Margaret Shaw", "sister of", "Edith Marlow"),
    ("Harold Finch", "holds spare key of", "Edith Marlow"),
    ("Priya Nair", "gives lifts to", "Margaret Ellis"),
]

for name, text in FILES.items():
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text + "\n")
people = [{"type": "entity", "name": n, "entityType": "person", "observations": o} for n, o in PEOPLE.items()]
links = [{"type": "relation", "from": a, "relationType": r, "to": b} for a, r, b in RELATIONS]
(Path.home() / "memory.jsonl").write_text("\n".join(map(json.dumps, [*people, *links])))
