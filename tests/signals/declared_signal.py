"""One signal named `stock`, on a clock that the test moves."""

import json
from pathlib import Path

from rsta.config.loader import load_config
from rsta.core.inventory import Candidate
from rsta.core.tools import Tool
from rsta.sources.signals.build import build_signals

TOOL = Tool("order", "", "write", {})
DOWN = ["The signal stock is unavailable, so the rules that need it hold their calls."]
STALE = ["The signal stock could not be refreshed; its last good copy is in use."]


class Stock:
    def __init__(self, **settings):
        """The long timeout keeps a busy machine from passing for a dead source."""
        self.now = 0.0
        Path("service").mkdir(exist_ok=True)
        path = Path("service/rsta.yaml")
        path.write_text(json.dumps({"signals": {"stock": {"key": "sku", "timeout": 30} | settings}}))
        self.signals = build_signals(load_config(path), lambda: self.now)

    def slate(self, *skus):
        """What one decision finds for an order of each."""
        acts = [Candidate("act", "order", {"sku": sku}) for sku in skus]
        self.signals.refresh()
        self.signals.prefetch(((act, TOOL) for act in acts), {})
        return [self.signals.for_call(act, TOOL, {}).get("stock") for act in acts]

    def left(self, *skus):
        return [row["left"] if isinstance(row, dict) else row for row in self.slate(*skus)]

    @property
    def warnings(self):
        return self.signals.warnings()

    @property
    def report(self):
        return self.signals.report()[0]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.signals.close()


def beside_config(name, text=None):
    Path("service").mkdir(exist_ok=True)
    path = Path("service", name)
    if text is not None:
        path.write_text(text, encoding="utf-8")
    return path
