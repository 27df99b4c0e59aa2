"""A ranker of your own. Serve it with `ranker: own_ranker:FewerReturns`, or try it with `rsta ablate --ranker`."""

from rsta import Context, Inventory


class FewerReturns:
    """rsta's scores, less for each step about a product that often comes back."""

    def score(self, inventory: Inventory, context: Context) -> list[float]:
        scores = []
        for candidate, score in zip(inventory, inventory.scores, strict=True):
            returns = candidate.signals.get("returns", {})  # not every step is about a product
            scores.append(score - returns.get("rate", 0.0))
        return scores
