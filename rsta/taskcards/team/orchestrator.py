"""The lead: it takes its steps from rsta's slates, and hands each to the delegate that the slate names."""

from collections.abc import Sequence
from random import Random
from zlib import crc32

from rsta.core.errors import ConfigError
from rsta.core.slates import Intervention, Slate
from rsta.core.values import JsonObject, compact
from rsta.service import Service
from rsta.sources.llm.structured import Structured, UnavailableError
from rsta.taskcards.simulation.cases import Dice
from rsta.taskcards.simulation.mechanics import carry_out, truth
from rsta.taskcards.simulation.moves import Move
from rsta.taskcards.simulation.turns import Position
from rsta.taskcards.team.agents import AGENTS, Job
from rsta.taskcards.team.customers import Customer
from rsta.taskcards.team.shop import SHOP

_MOST_STEPS, _SLIP = 12, 0.02


class GroceryTeam:
    """The simulator that `rsta optimize` uses unless it is given another."""

    def __init__(self) -> None:
        self.replayed = self.improvised = 0

    def play(self, service: Service, seed: str, logged: Sequence[JsonObject] = ()) -> str:
        if not AGENTS.keys() <= service.config.delegates.keys():
            raise ConfigError(
                "This service is not the grocery team's. Write that with `rsta team DIR`, or name your own --simulator."
            )
        customer = Customer(seed, logged)
        id = _Conversation(service, seed, customer).play()
        self.replayed, self.improvised = self.replayed + customer.replayed, self.improvised + customer.improvised
        return id


class _Conversation:
    def __init__(self, service: Service, seed: str, customer: Customer) -> None:
        self._service, self._seed, self._customer, persona = service, seed, customer, customer.persona
        self._case = SHOP.stocked(Dice(seed, crc32(seed.encode()) % 900 + 100), persona.goods, persona.profile)
        self._model = Structured(service.config.llm) if service.config.llm else None
        self._position, self._lacking = Position(), list(persona.goods)
        self._events: list[JsonObject] = []
        self._notes: list[JsonObject] = []

    def play(self) -> str:
        self._hear()
        request: JsonObject = {"principal": {"id": self._seed, "list": list(self._lacking)}}
        for number in range(_MOST_STEPS + 1):
            slate = self._service.rank_actions(messages=_messages(self._events), **request)
            request, dice = {"trajectory_id": slate.trajectory_id}, Random(f"{self._seed} {number}")
            if number == _MOST_STEPS or self._did("check_out") or (step := self._pick(slate, dice)) is None:
                break
            if step.mode == "ask":
                self._events.append({"speaker": "agent", "text": step.question})
                self._hear()
            elif not self._do(step, dice):
                break
        return slate.trajectory_id

    def _hear(self) -> None:
        self._events.append({"speaker": "principal", "text": self._customer.speak(self._events)})

    def _did(self, tool: str) -> bool:
        return any(event.get("object") == tool and "error" not in event["result"] for event in self._events)

    def _pick(self, slate: Slate, dice: Random) -> Intervention | None:
        """The first step that makes sense, but now and then a call above it that does not."""
        asked = sum(event.get("speaker") == "agent" for event in self._events)
        sensible = {
            ("act", "get_preferences"): bool(self._lacking) and not self._did("get_preferences"),
            ("act", "search_products"): not self._did("search_products"),
            ("act", "add_to_cart"): bool(self._lacking) and self._did("search_products"),
            ("act", "check_out"): not self._lacking,
            ("ask", "check_out"): not self._lacking and asked < 2,
        }
        questions = [
            s for s in slate.interventions if s.mode == "ask" and s.missing and sensible.get(("ask", s.object or ""))
        ]
        for step in slate.interventions:
            if sensible.get((step.mode, step.object or "")) and (step.missing or step.mode == "act"):
                would_guess = step.missing and not any("slot" in note for note in self._notes)
                return questions[0] if would_guess and questions else step
            can_slip = step.mode == "act" and (self._lacking or step.object != "add_to_cart")
            if can_slip and dice.random() < _SLIP:
                return step
        return None

    def _do(self, step: Intervention, dice: Random) -> bool:
        """False if a delegate could not do its part."""
        tool = step.object or ""

        def call(arguments: JsonObject) -> JsonObject:
            reply = carry_out(SHOP, self._case, self._position, Move.of("call", tool, **arguments), truth(self._case))
            self._position = reply.position
            return reply.result or {}

        if step.delegate and step.delegate.id in AGENTS:
            handed = self._service.hand_off(step.id)
            job = Job(handed.waiting_for[step.delegate.id], self._lacking, self._notes, call, dice, self._model)
            try:
                arguments, result = AGENTS[step.delegate.id](job)
            except UnavailableError as error:
                self._service.hand_off(
                    hand_off_id=handed.hand_off_id, failure=error.failure, reason=f"Its model {error}."
                )
                return False
            self._service.hand_off(hand_off_id=handed.hand_off_id, answer=result)
        else:
            arguments = dict.fromkeys(step.missing, "unknown") | step.parameters
            result = call(arguments)
        self._events.append({"object": tool, "parameters": arguments, "result": result})
        self._notes += [{name: value} for name, value in result.items()] if tool == "get_preferences" else []
        self._notes += result.get("products", [])
        self._lacking = self._lacking[tool == "add_to_cart" and self._did("search_products") :]
        return True


def _messages(events: Sequence[JsonObject]) -> list[JsonObject]:
    messages: list[JsonObject] = []
    for id, event in enumerate(events):
        if "speaker" in event:
            messages.append(
                {"role": "user" if event["speaker"] == "principal" else "assistant", "content": event["text"]}
            )
            continue
        function = {"name": event["object"], "arguments": compact(event["parameters"])}
        messages.append(
            {"role": "assistant", "tool_calls": [{"id": str(id), "type": "function", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": str(id), "content": compact(event["result"])})
    return messages
