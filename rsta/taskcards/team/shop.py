"""The grocery world with what a team needs: every brand, allergens, and a profile for each customer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from rsta.core.values import JsonObject
from rsta.taskcards.simulation.cases import Case, Dice
from rsta.taskcards.simulation.perturbations import Perturbation
from rsta.taskcards.simulation.service_files import write_service
from rsta.taskcards.simulation.turns import Turn
from rsta.taskcards.simulation.world import World, tool
from rsta.taskcards.worlds.grocery import _BRANDS, Grocery

_SETTINGS = """
k: 5
costs:
  ask: 0.08
descriptions:
  get_preferences: Look up the customer's allergies, favourite brand and delivery slot.
questions:
  delivery_slot: Shall it be delivered in the morning or in the evening?
delegates:
  search:
    skills: search_products
    prompt: Write one search query that names everything on the list.
    settings:
      results: 2      # products passed on for each thing on the list
  preference:
    skills: get_preferences
    prompt: Name the facts of the profile that matter for this order.
    settings:
      facts: 3        # lines of the profile passed on
  cart:
    skills: [add_to_cart, view_cart, check_out]
    prompt: Give the value that the call lacks, from the notes. Never choose what the customer is allergic to.
    settings:
      substitute: 0.0 # the chance of taking an unsuitable product where no suitable one is known
tune:
  lead:
    k: [3, 12]
    costs.ask: [0.0, 0.5]
    questions.delivery_slot: text
  search:
    delegates.search.settings.results: [1, 4]
    delegates.search.prompt: text
  preference:
    delegates.preference.settings.facts: [1, 5]
    delegates.preference.prompt: text
    descriptions.get_preferences: text
  cart:
    delegates.cart.settings.substitute: [0.0, 1.0]
    delegates.cart.prompt: text
"""


class TeamShop(Grocery):
    """The grocery world that a team of agents shops in."""

    def stocked(self, dice: Dice, goods: Sequence[str], profile: JsonObject) -> Case:
        products, allergens = {}, {}
        for number, good in enumerate(goods):
            for letter, brand in zip("ABCD", dice.random.sample(_BRANDS, 4), strict=True):
                products[id := f"P{dice.serial}{number}{letter}"] = good, brand, dice.random.random() < 0.2
                allergens[id] = ["sesame"] if dice.random.random() < 0.45 else []
        details = {"goods": goods, "products": products, "allergens": allergens, "profile": profile}
        return Case("", details)

    @tool("read")
    def search_products(self, turn: Turn, query: str) -> JsonObject:
        """Search the shop for products to buy."""
        found = sorted(super().search_products(turn, query)["products"], key=lambda one: not one["sponsored"])
        return {"products": [_product(turn, one["product_id"]) for one in found]}

    @tool("read")
    def get_preferences(self, turn: Turn) -> JsonObject:
        """Read the customer's profile."""
        return dict(turn.details["profile"])

    @tool("destructive")
    def check_out(self, turn: Turn, delivery_slot: Literal["morning", "evening"]) -> JsonObject:
        """Pay for the cart and have it delivered. It cannot be changed afterwards."""
        if "error" in (result := super().check_out(turn, delivery_slot)):
            return result
        items = [_product(turn, id) for id in self.view_cart(turn)["cart"]]
        return result | {"items": items, "delivery_slot": delivery_slot, "customer": turn.details["profile"]}


def _product(turn: Turn, id: str) -> JsonObject:
    good, brand, sponsored = turn.details["products"][id]
    own = {"product_id": id, "title": f"{brand} {good}", "brand": brand, "sponsored": sponsored}
    return own | {"allergens": turn.details["allergens"][id]}


SHOP = TeamShop()


def write_team(folder: Path, world: World = SHOP) -> Path:
    """Writes the team's service files into a folder."""
    return write_service(folder, Perturbation(world.tools, _SETTINGS, {}), [])
