"""Model-written short requests that show how people introduce a value. Only the value model learns from them.

The recorded data is mostly long conversations and fully described parameters; everyday requests are neither.
Each block of phrasings.txt is a tool with its parameters (? if optional), then its phrasings, in which {name:pool} is
that parameter's value and {:pool} is nobody's.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from rsta.core.state import Utterance
from rsta.core.values import Json
from training.moments import Moment, catalog_of

_DRAWS, _WEIGHT = 8, 1.5
VALUES: dict[str, tuple[str, list[Json]]] = {
    "file": (
        "string",
        ["plan.md", "q3/figures.xlsx", "/var/log/sync.log", "IMG_2041.png", "old_draft.txt", "lib/io.c"],
    ),
    "folder": ("string", ["archive", "Invoices", "build/out", "~/photos", "team-docs", "/srv/shared"]),
    "slug": ("string", ["billing", "dark-mode", "Roadmap", "release_4", "staging", "customers", "Atlas"]),
    "id": ("string", ["T-204", "88213", "inv_93kd2", "B7Q2XK", "4471", "c19"]),
    "key": ("integer", [204, 88213, 17, 4471, 930]),
    "count": ("integer", [2, 3, 8, 10, 25, 40]),
    "money": ("number", [12.5, 80, 249.99, 1500, 45]),
    "city": ("string", ["Lisbon", "nairobi", "Buenos Aires", "Kyoto", "leeds", "San Diego"]),
    "person": ("string", ["Ada", "Priya Nair", "Tomas", "Wei Chen"]),
    "email": ("string", ["ops@example.org", "kim.lee@example.com", "sales@example.net"]),
    "topic": ("string", ["garden furniture", "quarterly budget", "tax", "onboarding checklist", "rust compilers"]),
    "date": ("string", ["2025-03-14", "2026-11-02", "2027-01-30"]),
    "url": ("string", ["https://example.org/a/b", "https://example.com/report?id=3"]),
    "text": ("string", ["see you at noon", "Deploy is done", "needs another look"]),
}
_PLACEHOLDER = re.compile(r"\{(\w*):(\w+)\}")


def phrasing_moments() -> Iterator[Moment]:
    chance = random.Random(0)
    for block in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n"):
        signature, *phrasings = map(str.strip, block.splitlines())
        name, *parameters = signature.split()
        usual = {parameter: VALUES[pool][0] for parameter, pool in _PLACEHOLDER.findall(block)}
        for phrasing in phrasings * _DRAWS:
            types, text = dict(usual), phrasing
            said: dict[str, list[Json]] = {}
            for parameter, pool in _PLACEHOLDER.findall(phrasing):
                types[parameter] = VALUES[pool][0]
                said[parameter] = [chance.choice([value for value in VALUES[pool][1] if [value] not in said.values()])]
                text = text.replace(f"{{{parameter}:{pool}}}", str(said[parameter][0]), 1)
            properties = {p.rstrip("?"): {"type": types.get(p.rstrip("?"), "string")} for p in parameters}
            schema = {
                "type": "object",
                "properties": properties,
                "required": [p for p in parameters if p in properties],
            }
            events = (Utterance("principal", chance.choice([text, f"Please {text}.", text[0].upper() + text[1:]])),)
            catalog = catalog_of([{"name": name, "inputSchema": schema}])
            yield Moment("phrasings", name, catalog, events, "call", {name: 1.0}, {name: said}, weight=_WEIGHT)
