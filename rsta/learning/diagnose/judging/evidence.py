"""What a judge may go by: the words that were said, and the calls that are confirmed."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, partial

from rsta.core.state import Event, State, Step, Utterance
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.oversight.history import latest_result
from rsta.store.history import Recorded

_LONGEST_LINE = 1_500


@dataclass(frozen=True)
class JudgeEvidence:
    """The part of a trajectory that a judge is shown."""

    events: tuple[Event, ...]
    principal: JsonObject
    now: float

    @classmethod
    def of(cls, record: Recorded) -> "JudgeEvidence":
        """A call is confirmed if it has a result, did not fail and was no dry run.

        Once a trajectory has used the gateway, only the calls that ran there count.
        """
        ran = [call.step for call in record.calls if call.status == "ran" and call.step]
        events = [*record.events, *(step for step in ran if step not in record.events)]
        sound = (e for e in events if isinstance(e, Utterance) or not (e.result is None or e.failed or e.is_dry_run))
        kept = tuple(e for e in sound if isinstance(e, Utterance) or not record.calls or e in ran)
        return cls(kept, record.principal, record.heading.created_at)

    def before(self, at: int) -> "JudgeEvidence":
        return replace(self, events=self.events[:at])

    @cached_property
    def variables(self) -> JsonObject:
        state = State(self.events)
        steps = [step for _, step in state.steps]
        return {
            "principal": self.principal,
            "said": [words.text for _, words in state.said if words.text],
            "replies": [e.text for e in self.events if isinstance(e, Utterance) and e.speaker == "agent"],
            "steps": [
                {"object": s.object, "parameters": s.parameters, "result": s.content, "failed": False} for s in steps
            ],
            "final": {
                name: step.content for step in steps for name in (step.object.partition(".")[2], step.object) if name
            },
            "now": datetime.fromtimestamp(self.now, UTC),
            "latest": partial(_latest, state),
        }

    @cached_property
    def lines(self) -> dict[int, str]:
        """For a chat model to read and cite."""
        texts = (
            f"call {e.object}({compact(e.parameters)}) gave {compact(e.content)}"
            if isinstance(e, Step)
            else f"{e.speaker}: {e.text}"
            for e in self.events
        )
        return {number: shorten(text, _LONGEST_LINE) for number, text in enumerate(texts, 1)}


def _latest(state: State, tools: Json, fields: JsonObject | None = None) -> Json:
    """As in `each`, a tool may be named without its server."""
    names = [tools] if isinstance(tools, str) else tools
    return latest_result(state, [*names, *(f"*.{name}" for name in names)], fields)
