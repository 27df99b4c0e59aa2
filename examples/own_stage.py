"""A stage of your own. Serve it with `stages: [own_stage:NoMarketplace]`."""

from collections.abc import Iterator
from dataclasses import replace

from rsta import Candidate, Context, Inventory


class NoMarketplace:
    """Leaves out purchases from the marketplace, and tells the agent how long an order takes."""

    def apply(self, inventory: Inventory, context: Context) -> Iterator[Candidate]:
        for candidate in inventory:
            if candidate.object == "submit_order":
                yield replace(candidate, reasons=("Orders ship within two days", *candidate.reasons))
            elif candidate.object != "buy_from_marketplace":
                yield candidate
