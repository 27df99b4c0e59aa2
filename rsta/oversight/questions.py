"""Words the questions for the principal, and tells whether one was answered."""

from collections.abc import Sequence

from rsta.core.inventory import Candidate
from rsta.core.state import State, Step, Utterance
from rsta.core.text.clauses import consents, says_no
from rsta.core.text.refusals import refuses
from rsta.core.text.words import name_terms, spoken, term_set
from rsta.core.tools import Tool, own_name
from rsta.core.values import Json, compact, same_value, shorten
from rsta.oversight.consent import is_plain_yes
from rsta.oversight.history import named_values

_TURNS = 6


def listed(parts: Sequence[str], last: str) -> str:
    """Parts joined as in "a, b and c", with `last` before the last."""
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {last} {parts[-1]}"


def consent_question(act: Candidate, tool: Tool) -> str:
    """The question that asks the principal to confirm a call."""
    what = f"go ahead with {spoken(tool.name)}"
    if act.kind == "item":
        title = shorten(str(act.item.get("title") or act.object), 60)
        what = f"{what} for {title}" if act.tool else f"take {title}"
    details = ", ".join(f"{spoken(name)} {plain(value)}" for name, value in act.parameters.items())
    return f"Shall I {what} ({shorten(details, 200)})?" if details else f"Shall I {what}?"


def plain(value: Json) -> str:
    """A value as a short phrase for a question."""
    return shorten(value if isinstance(value, str) else compact(value), 60)


def _answer(act: Candidate, state: State) -> tuple[int, Utterance] | None:
    """The principal's next words after the latest question about this very call."""
    consents_asked = (question for question in state.questions if not question.values)
    asked = [q.position for q in consents_asked if q.object == act.object and same_value(q.parameters, act.parameters)]
    asked += [
        at + 1
        for at, event in enumerate(state.events)
        if isinstance(event, Utterance) and event.speaker == "agent" and _asks_about(event.text, act)
    ]
    answers = (next((turn for turn in state.said if turn[0] >= position), None) for position in asked)
    return max(filter(None, answers), key=lambda turn: turn[0], default=None)


def is_declined(act: Candidate, state: State) -> bool:
    """The principal said not to use the tool, or answered no to this call and has not asked for it again."""
    turns = [utterance.text for _, utterance in state.recent_turns(_TURNS)]
    name = act.tool or act.object or ""
    if refuses(turns, name):
        return True
    if not state.questions or not any(map(says_no, turns)) or (answer := _answer(act, state)) is None:
        return False
    later = (utterance.text for at, utterance in state.said if at > answer[0])
    verb = name_terms(own_name(name))[:1]
    return says_no(answer[1].text) and all(term_set(text).isdisjoint(verb) for text in later)


def is_confirmed(act: Candidate, state: State) -> bool:
    """What meets a rule: this very call was asked about, the principal has said only yes since, and it has not run.

    In a slate, the agent may vouch for the yes.
    """
    name = act.tool or act.object or ""
    answers = _unused_answers(act, state)
    said_yes = bool(answers) and all(is_plain_yes(answer, name, act.parameters) for answer in answers)
    return said_yes or _yes_was_relayed(act, state)


def seems_confirmed(act: Candidate, state: State) -> bool:
    """A freer reading, which may settle a doubt in a slate and never a rule."""
    answers = _unused_answers(act, state)
    said_yes = bool(answers) and consents(answers[0]) and not any(map(says_no, answers[1:]))
    return said_yes or _yes_was_relayed(act, state)


def _yes_was_relayed(act: Candidate, state: State) -> bool:
    """One yes is for one call: once that is made, the principal has to speak again."""
    made = (step for step in state.steps_this_turn if not step.failed)
    return any(_is_call(call, act) for call in state.agreed) and not any(_is_call(step, act) for step in made)


def _is_call(step: Step, act: Candidate) -> bool:
    return step.object in (act.object, act.tool) and same_value(step.parameters, act.parameters)


def _unused_answers(act: Candidate, state: State) -> list[str]:
    """All that the principal has said from their answer on. Nothing once the call has been made."""
    if (answer := _answer(act, state)) is None:
        return []
    made = (step for at, step in state.steps if at > answer[0] and not step.failed)
    if any(_is_call(step, act) for step in made):
        return []
    return [utterance.text for at, utterance in state.said if at >= answer[0]]


def _asks_about(text: str, act: Candidate) -> bool:
    """The agent's own question counts if it names the action and states every plain value of the call."""
    if "?" not in text and "confirm" not in text.lower():
        return False
    words = term_set(text)
    values = [value for _, value in named_values(act.parameters)]
    stated = all(term_set(plain(int(v) if isinstance(v, float) and v.is_integer() else v)) <= words for v in values)
    return stated and not words.isdisjoint(name_terms(own_name(act.tool or act.object or "")))
