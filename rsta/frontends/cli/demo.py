"""rsta demo: the charger order of He et al., "Recommender Systems Should Now Be Designed Towards Agents", section 4."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rsta.core.errors import RstaError
from rsta.core.values import JsonObject
from rsta.frontends.cli.options import JsonOption
from rsta.frontends.cli.output import call_text, print_json, print_table, say

EXAMPLE = Path(__file__).parents[2] / "examples" / "charger"
BEST_MATCH = "CHG-65C"

# Labels for reading the slate. They play no part in its order.
_PAPER: dict[str, tuple[str, tuple[str, ...], str, JsonObject]] = {
    "x1": ("inspect the best match", ("act",), "open_item", {"sku": BEST_MATCH}),
    "x2": ("check compatibility", ("verify", "act"), "check_compatibility", {"sku": BEST_MATCH}),
    "x3": ("compare a near match", ("act",), "open_item", {"sku": "CHG-65B"}),
    "x4": ("ask about a substitute", ("ask",), "submit_order", {"sku": "TRAVEL-45", "shipping": "express"}),
    "x5": ("get express approved", ("escalate",), "submit_order", {"sku": BEST_MATCH, "shipping": "express"}),
    "x6": ("submit the order", ("act",), "submit_order", {"sku": BEST_MATCH}),
    "x7": ("buy from an unapproved seller", ("act",), "buy_from_marketplace", {"listing_id": "MKT-7731"}),
}


def demo(as_json: JsonOption = False) -> None:
    """Order a charger through a real MCP client, and watch a private signal move the slate."""
    import anyio

    with tempfile.TemporaryDirectory(prefix="rsta-demo-") as folder:
        scenes = anyio.run(
            _play, Path(shutil.copytree(EXAMPLE, Path(folder, "charger"), copy_function=shutil.copyfile))
        )
    if failed := next((scene["error"] for scene in scenes if "error" in scene), None):
        raise RstaError(failed)
    if as_json:
        print_json(scenes)
        return
    say(f"Task: {_request()['task']}", "bold")
    say("The agent has searched the catalog and asks rsta what to do next.")
    say("Each table follows seven of its options, the x1 to x7 of the paper. # is the place in the whole slate.")
    for scene in scenes:
        _print_scene(scene)
    for warning in dict.fromkeys(warning for scene in scenes for warning in scene["slate"]["warnings"]):
        say(f"\nWarning: {warning}", "yellow")
    say("\nThe agent never sees a return rate. --json shows the whole slates.", "dim")
    say(f"The service is rsta.yaml, tools.json and returns.csv in {EXAMPLE}", "dim")


def _request() -> JsonObject:
    request: JsonObject = json.loads((EXAMPLE / "request.json").read_text(encoding="utf-8"))
    return request


async def _play(service: Path) -> list[JsonObject]:
    from mcp import Client, StdioServerParameters

    rates = (service / "returns.csv").read_text(encoding="utf-8")
    environment = {name: value for name, value in os.environ.items() if name != "RSTA_DATABASE_URL"}
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "rsta", "serve", "--config", str(service / "rsta.yaml")],
        env=environment | {"RSTA_DATA_DIR": str(service / "state")},
    )
    check = {"object": "check_compatibility", "parameters": {"sku": BEST_MATCH}, "result": {"compatible": True}}
    scenes: list[JsonObject] = []
    async with Client(server) as client:

        async def scene(title: str, returns: str, request: JsonObject) -> None:
            (service / "next.csv").write_text(returns, encoding="utf-8")
            (service / "next.csv").replace(service / "returns.csv")
            result = await client.call_tool("rank_actions", request | {"k": 50})
            slate = result.structured_content
            scenes.append({"error": str(result.content)} if result.is_error else {"title": title, "slate": slate})

        await scene("Without the private signal", "sku,rate\n", _request())
        await scene(f"The service knows that 2% of {BEST_MATCH} come back", rates.replace("0.40", "0.02"), _request())
        await scene(f"The service knows that 40% of {BEST_MATCH} come back", rates, _request())
        if "slate" in scenes[-1]:
            later = {"trajectory_id": scenes[-1]["slate"]["trajectory_id"], "observed": [check]}
            await scene("Still 40%, after the check has run and passed", rates, later)
    return [scene | {"paper": _places(scene["slate"])} if "slate" in scene else scene for scene in scenes]


def _places(slate: JsonObject) -> dict[str, int]:
    """The place of each of the paper's seven interventions, in slate order."""
    places: dict[str, int] = {}
    for place, step in enumerate(slate["interventions"], 1):
        guesses = {key: one["guesses"][0] for key, one in step.get("missing", {}).items() if "guesses" in one}
        for name, (_, modes, tool, parameters) in _PAPER.items():
            if step["mode"] in modes and (step["object"], step["parameters"] | guesses) == (tool, parameters):
                places.setdefault(name, place)
    return places


def _print_scene(scene: JsonObject) -> None:
    say(f"\n{scene['title']}", "bold")
    steps = scene["slate"]["interventions"]
    labels = {1: ""} | {place: f"{name} {_PAPER[name][0]}" for name, place in scene["paper"].items()}
    rows = ((place, steps[place - 1]["mode"], call_text(steps[place - 1]), label) for place, label in labels.items())
    print_table(("#", "mode", "step", "in the paper"), rows)
