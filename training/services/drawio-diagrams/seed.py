from pathlib import Path

DIAGRAMS = {
    "shop-architecture": "Browser>CDN; CDN>API; API>Orders DB:writes; API>Cache; API>Queue:publishes; Queue>Mailer",
    "shop-architecture-2025": "Browser>Monolith; Monolith>MySQL; Monolith>FTP export",
    "deploy-pipeline": "Commit>Lint; Lint>Tests; Tests>Build; Build>Staging; Staging>Production:manual approval",
    "refund-flow": "Request>Under 30 days?; Under 30 days?>Refund:yes; Under 30 days?>Reject:no; Refund>Send recipt",
    "office-network": "Router>Switch; Switch>Printer upstairs; Switch>Printer downstairs; Switch>NAS; Switch>Fax",
    "choir-committee": "Chair: Ann Berg>Treasurer: Tom Berg; Chair: Ann Berg>Librarian: Sue Park",
    "concert-day": "Set up chairs>Rehearsal; Rehearsal>Doors open; Doors open>Concert; Concert>Raffle",
    "food-web": "Grass>Rabbit; Grass>Grasshopper; Grasshopper>Frog; Frog>Snake; Rabbit>Fox; Snake>Hawk",
    "water-cycle": "Sea>Evaporation; Evaporation>Clouds; Clouds>Rain; Rain>River",
    "novel-characters": "Marit>Agnes:sister; Marit>Tomas:loves; Brannock>Miller:accuses; Curate>Marit:suspects",
}


def arrow(text):
    source, target = text.split(">")
    label = ""
    if ":" in target and ": " not in target:
        target, label = target.split(":")
    return source, target, label


for name, text in DIAGRAMS.items():
    arrows = [arrow(part) for part in text.split("; ")]
    labels = dict.fromkeys(end for source, target, _ in arrows for end in (source, target))
    ids = {label: f"n{number}" for number, label in enumerate(labels, 1)}
    cells = ['<mxCell id="0"/><mxCell id="1" parent="0"/>']
    for number, label in enumerate(labels):
        step = 70 if name == "office-network" else 200  # these boxes overlap
        cells.append(
            f'<mxCell id="{ids[label]}" value="{label}" style="rounded=1;html=1;" vertex="1" parent="1">'
            f'<mxGeometry x="{40 + number % 3 * step}" y="{100 + number // 3 * 140}" width="120" height="60" '
            'as="geometry"/></mxCell>'
        )
    for number, (source, target, label) in enumerate(arrows, 1):
        cells.append(
            f'<mxCell id="e{number}" value="{label}" edge="1" parent="1" source="{ids[source]}" '
            f'target="{ids[target]}"><mxGeometry relative="1" as="geometry"/></mxCell>'
        )
    model = f"<mxGraphModel><root>{''.join(cells)}</root></mxGraphModel>"
    Path(f"{name}.drawio").write_text(f'<mxfile><diagram id="d1" name="{name}">{model}</diagram></mxfile>')
Path("old").mkdir()
Path("shop-architecture-2025.drawio").rename("old/shop-architecture-2025.drawio")
