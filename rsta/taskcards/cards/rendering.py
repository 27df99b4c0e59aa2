"""A card as Markdown."""

import re

from rsta.core.values import Json
from rsta.taskcards.cards.review import boundary
from rsta.taskcards.cards.schema import Card

_TITLES = {
    "recipient": "Immediate recipient",
    "stakeholders": "Principals and stakeholders",
    "state": "State",
    "inventory": "Candidate inventory",
    "recommendables": "Recommendable types",
    "signals": "Private signals",
    "ranking": "Ranking output",
    "outcomes": "Trajectory outcomes",
    "attribution": "Failure attribution",
    "robustness": "Interface robustness",
}
_MARKUP = re.compile(r"[\\`*\[\]<>|&#!~]|(?<![^\W_])_|_(?![^\W_])")


def as_markdown(card: Card) -> str:
    fields = card.model_dump()
    parts = {
        ("Field", "What is reported"): {title: fields[name] for name, title in _TITLES.items()},
        ("Checklist", "Answer"): {name.replace("_", " ").capitalize(): answer for name, answer in card.checklist},
        ("Boundary test", "Holds"): boundary(card),
    }
    tables = (
        "\n".join([f"| {left} | {right} |", "|---|---|", *(f"| {name} | {_text(v)} |" for name, v in rows.items())])
        for (left, right), rows in parts.items()
    )
    return "\n\n".join([f"# Task card: {_text(card.name)}", *tables]) + "\n"


def _text(value: Json, between: str = "<br>") -> str:
    if value is None or isinstance(value, bool):
        return {None: "not given", True: "yes", False: "no"}[value]
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, dict):
        return between.join(f"{_text(k.replace('_', ' '))}: {_text(v, ', ')}" for k, v in value.items()) or "none"
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
