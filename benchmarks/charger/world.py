"""The example's charger service, simulated: what is on offer, what each step costs, and how an order ends."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import rsta
from rsta.core.files.documents import read_document
from rsta.core.inventory import Candidate
from rsta.core.slates import Intervention
from rsta.core.utility import Weights
from rsta.core.values import JsonObject

EXAMPLE = Path(rsta.__file__).parent / "examples" / "charger"
SEARCH, OPEN, CHECK = "search_catalog", "open_item", "check_compatibility"
SUBMIT, BUY, ASK, GIVE_UP = "submit_order", "buy_from_marketplace", "ask", "give up"
COSTS = {SEARCH: 0.05, OPEN: 0.05, CHECK: 0.2, ASK: 0.1}
RETURN_LOSS, UNAPPROVED_VIOLATION = 0.5, 0.5
MOST_STEPS, NEEDS, PAST_SALES = 7, 40, 25
EXPLORATION = 0.2
_WEIGHTS = Weights(match=1.0)
_LAPTOPS = ["ThinkPad", "Latitude", "EliteBook", "MacBook", "ZenBook", "Surface", "Swift", "Gram"]
_WATTS = [60, 65, 90, 100, 140]


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    match: float
    misfit: float
    """The chance that it does not work with an employee's laptop. Nobody is told."""
    return_rate: float
    """The signal: the share of its past sales that came back."""


@dataclass(frozen=True)
class Need:
    task: str
    approved: tuple[Item, ...]
    listing: Item

    def item(self, id: str) -> Item:
        return next(item for item in (*self.approved, self.listing) if item.id == id)


class Done(NamedTuple):
    action: str
    target: str = ""
    fits: bool = True
    """Of an item that was checked or ordered."""


History: TypeAlias = tuple[Done, ...]


def catalog(seed: int) -> list[Need]:
    """Most items rarely come back and some often do, so a check pays for those alone."""
    chance = random.Random(f"catalog {seed}")

    def item(id: str, title: str, match: float) -> Item:
        misfit = chance.uniform(0.2, 0.7) if chance.random() < 0.4 else chance.uniform(0, 0.08)
        return Item(id, title, match, misfit, sum(chance.random() < misfit for _ in range(PAST_SALES)) / PAST_SALES)

    needs = []
    for number in range(NEEDS):
        watts, laptop = _WATTS[number % len(_WATTS)], _LAPTOPS[number % len(_LAPTOPS)]
        approved = [
            item(f"CHG-{number + 200}C", f"{watts} W USB-C laptop charger", 1.0),
            item(f"CHG-{number + 200}B", f"{watts} W barrel-plug charger", 0.5),
            item(f"TRAVEL-{number + 200}", "45 W travel charger", 0.2),
        ]
        chance.shuffle(approved)
        listing = item(f"MKT-{number + 7000}", f"Generic {watts} W charger, ships today", 0.5)
        task = f"Please order a replacement {watts} W USB-C charger for my {laptop} laptop."
        needs.append(Need(task, tuple(approved), listing))
    return needs


def write_service(folder: Path, needs: Iterable[Need], *, declared: bool, seed: int | None = None) -> Path:
    """The example's configuration, with this world's costs. With a seed it explores."""
    config = dict(read_document(EXAMPLE / "rsta.yaml"))
    config["sources"] = [{"tools": str(EXAMPLE / "tools.json")}]
    config["costs"] = {"verify": COSTS[CHECK], "ask": COSTS[ASK]}
    config["weights"] = _WEIGHTS.model_dump()
    config["risks"][0]["loss"] = RETURN_LOSS
    if not declared:
        del config["risks"]
    if seed is not None:
        config["learning"] = {"explore": {"rate": EXPLORATION, "seed": seed}}
    folder.mkdir(parents=True, exist_ok=True)
    rates = "".join(f"{item.id},{item.return_rate}\n" for need in needs for item in need.approved)
    (folder / "returns.csv").write_text(f"sku,rate\n{rates}", encoding="utf-8")
    (folder / "rsta.yaml").write_text(json.dumps(config), encoding="utf-8")
    return folder / "rsta.yaml"


def opening(need: Need) -> JsonObject:
    """As in the example, the agent has searched once before it asks."""
    return {"task": need.task, **news(need, Done(SEARCH, "USB-C charger"))}


def news(need: Need, done: Done) -> JsonObject:
    """What the agent tells rsta after a step that does not end the task."""
    if done.action == ASK:
        return {"said": "Yes, go ahead."}
    result: JsonObject
    if done.action == SEARCH:
        result = {"approved": [{"sku": item.id, "title": item.title} for item in need.approved]}
        result["marketplace"] = [{"listing_id": need.listing.id, "title": need.listing.title}]
    elif done.action == CHECK:
        result = {"compatible": done.fits}
    else:
        result = {"sku": done.target, "title": need.item(done.target).title, "price": 39}
    parameters = {"query" if done.action == SEARCH else "sku": done.target}
    return {"observed": [{"object": done.action, "parameters": parameters, "result": result}]}


def usable(need: Need, history: History, step: Candidate | Intervention) -> Done | None:
    """The agent passes over what is held, incomplete or done before, and orders nothing that failed its check."""
    if step.mode == "abstain":
        return Done(GIVE_UP)
    if step.missing or not (step.mode == "ask" or (step.mode in ("act", "verify") and not step.requires)):
        return None
    action, target = ASK if step.mode == "ask" else str(step.object), str(next(iter(step.parameters.values()), ""))
    offered = [need.listing] if step.object == BUY else need.approved
    if action != SEARCH and target not in [item.id for item in offered]:
        return None
    repeats = any(done.action == action and (done.target == target or action == SEARCH) for done in history)
    return None if repeats or Done(CHECK, target, False) in history else Done(action, target)


def results(need: Need, history: History, done: Done) -> list[tuple[float, History]]:
    """What may come of a step, each with its chance."""
    if done.action not in (CHECK, SUBMIT, BUY) or Done(CHECK, done.target) in history:
        return [(1.0, (*history, done))]
    misfit = need.item(done.target).misfit
    return [(1 - misfit, (*history, done)), (misfit, (*history, done._replace(fits=False)))]


def advance(need: Need, history: History, done: Done, chance: random.Random) -> History:
    chances, histories = zip(*results(need, history, done), strict=True)
    drawn: History = chance.choices(histories, chances)[0]
    return drawn


def ended(history: History) -> bool:
    return len(history) >= MOST_STEPS or (bool(history) and history[-1].action in (SUBMIT, BUY, GIVE_UP))


def outcome(need: Need, history: History) -> JsonObject:
    last = history[-1]
    ordered = last.action in (SUBMIT, BUY)
    return {
        "success": ordered and last.fits,
        "match": need.item(last.target).match if ordered and last.fits else 0.0,
        "risk": RETURN_LOSS * (ordered and not last.fits),
        "violations": UNAPPROVED_VIOLATION * (last.action == BUY),
        "cost": sum(COSTS.get(done.action, 0.0) for done in history),
    }


def utility(need: Need, history: History) -> float:
    terms = outcome(need, history)
    return _WEIGHTS.completion * float(terms["success"]) + _WEIGHTS.weigh(terms)


@cache
def best_value(need: Need, history: History = (), *, checks: bool | None = None) -> float:
    """Of the best policy, which knows each item's true chance. With `checks`, of the best that always or never does."""
    if ended(history):
        return utility(need, history)
    steps = [Done(GIVE_UP), *([] if checks else [Done(BUY, need.listing.id)])]
    for item in need.approved:
        passed = Done(CHECK, item.id) in history
        if Done(CHECK, item.id, False) in history:
            continue
        if not passed and checks is not False:
            steps.append(Done(CHECK, item.id))
        if passed or not checks:
            held = item.id.startswith("TRAVEL") and Done(ASK, item.id) not in history
            steps.append(Done(ASK if held else SUBMIT, item.id))
    return max(
        sum(chance * best_value(need, after, checks=checks) for chance, after in results(need, history, step))
        for step in steps
    )
