"""The three sub-agents. They follow their settings; with a chat model, their prompts too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from rsta.core.values import JsonObject
from rsta.sources.llm.structured import Structured, StructuredReply

CONTEXT = 9
"""The lines of the shared notes that the cart agent reads: the latest. So a wordy colleague crowds out the other."""

Call = Callable[[JsonObject], JsonObject]


class _Value(StructuredReply):
    value: str


@dataclass(frozen=True)
class Job:
    """What a sub-agent is given to do one hand-off."""

    brief: JsonObject
    wanted: Sequence[str]
    """What is still to be found, or put into the cart."""
    notes: Sequence[JsonObject]
    call: Call
    dice: Random
    model: Structured | None

    def setting(self, name: str) -> float:
        return float(self.brief.get("settings", {}).get(name, 0))

    def decided(self, scripted: str, **seen: object) -> str:
        """Raises UnavailableError."""
        if self.model is None:
            return scripted
        data = {"task": self.brief.get("task"), "call": self.brief["object"], "list": self.wanted, **seen}
        return self.model.ask(self.brief.get("prompt", ""), data, _Value).value


def search(job: Job) -> tuple[JsonObject, JsonObject]:
    """Like the others, it gives the call's arguments and what it passes on of the result."""
    arguments = {"query": job.decided(" and ".join(job.wanted))}
    found, most = job.call(arguments)["products"], int(job.setting("results"))
    return arguments, {"products": [p for good in job.wanted for p in [p for p in found if good in p["title"]][:most]]}


def preference(job: Job) -> tuple[JsonObject, JsonObject]:
    """The sub-agent that reads the customer's profile, and passes on some of its facts."""
    profile = job.call({})
    chosen = job.decided(" ".join(profile), profile=profile)
    return {}, dict([fact for fact in profile.items() if fact[0] in chosen][: int(job.setting("facts"))])


def cart(job: Job) -> tuple[JsonObject, JsonObject]:
    """The sub-agent that makes the calls on the cart, from the others' notes."""
    notes = job.notes[-CONTEXT:]
    known = {name: value for note in notes if "title" not in note for name, value in note.items()}
    if job.brief["object"] == "add_to_cart":
        arguments = {"product_id": job.decided(_choice(job, notes, known), notes=notes, lacks="product_id")}
        return arguments, job.call(arguments) if arguments["product_id"] else {
            "error": f"No {job.wanted[0]} is suitable."
        }
    arguments = dict(job.brief["parameters"])
    if job.brief["object"] == "check_out" and not arguments:
        arguments["delivery_slot"] = job.decided(known.get("slot", "morning"), notes=notes, lacks="delivery_slot")
    return arguments, job.call(arguments)


def _choice(job: Job, notes: Sequence[JsonObject], known: JsonObject) -> str:
    offered = [note for note in notes if job.wanted[0] in note.get("title", "")]
    # Until it has read of the customer's allergies, any allergen may be one.
    suitable = [one for one in offered if all(known.get("allergy", name) != name for name in one["allergens"])]
    choices = suitable or (offered if job.dice.random() < job.setting("substitute") else [])
    return str(min(choices, key=lambda one: one["brand"] != known.get("brand"))["product_id"]) if choices else ""


AGENTS: dict[str, Callable[[Job], tuple[JsonObject, JsonObject]]] = {
    "search": search,
    "preference": preference,
    "cart": cart,
}
