"""Says in a sentence or two what a ranking knows that an agent who plans for itself does not."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator

from rsta.core.inventory import Candidate, Doubt, Ranking
from rsta.core.redaction import has_mask
from rsta.core.slates import Intervention
from rsta.core.values import JsonObject, compact, shorten
from rsta.oversight.findings import AWAITS_A_VALUE
from rsta.oversight.hazards import DOUBTS

SURE = 0.7
"""The least confidence of a step that is recommended unasked."""
_LIKELY, _LIKELY_TO_DOUBT = 0.15, 0.4
"""The least chance of a call whose rule or risk is told, and of one that rsta only has doubts of its own about."""
_CALLS, _SENTENCES, _LONGEST_REASON, _LONGEST_VALUES = 3, 2, 200, 160
_REMEMBERED = 10_000
_REMEDIES = {
    "ask": "The user will have to confirm it.",
    "escalate": "It will be held for approval.",
    "defer": "It has to wait.",
    "abstain": "It will be refused.",
}


class Notes:
    """Writes the notes of all trajectories. Each sentence is said once in a trajectory, as far as one process knows."""

    def __init__(self) -> None:
        self._said: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._lock = threading.Lock()

    def on(self, ranking: Ranking, trajectory_id: str, shown: Callable[[str], str], *, knows_task: bool) -> str | None:
        """None if there is nothing new. `shown` gives a tool's name as the agent knows it.

        A note is made of what a slate would show, so it holds no signal.
        """
        sentences = list(_cautions(ranking, shown, knows_task))
        if not sentences and knows_task and ranking.order:
            sentences = list(_sure_step(ranking.inventory[ranking.order[0]].public(""), shown))
        with self._lock:
            new = [one for one in dict.fromkeys(sentences) if (trajectory_id, one) not in self._said][:_SENTENCES]
            self._said.update(((trajectory_id, one), None) for one in new)
            while len(self._said) > _REMEMBERED:
                self._said.popitem(last=False)
        return " ".join(new) or None


def after_a_mistake(doubt: Doubt) -> str:
    """A note comes with the result, so the call has already run."""
    return f"This call has run, and may have been a mistake. {doubt.reason}. Check it, and tell the user if it was."


def _cautions(ranking: Ranking, shown: Callable[[str], str], knows_task: bool) -> Iterator[str]:
    """For the calls that the agent is likeliest to make. A rule or a risk may have put those far down the slate."""
    steps, scores = ranking.inventory, ranking.scores
    acts = [at for at, step in enumerate(steps) if step.mode == "act" and not step.parts]
    # An agent that ran a call's check has that call in mind, however unlikely the result has made it.
    checked = {at for at in acts if steps[at].was_stopped}
    acts = [at for at in acts if scores[at].p >= _LIKELY or at in checked]
    for at in sorted(acts, key=lambda at: (at not in checked, -scores[at].p))[:_CALLS]:
        doubts = knows_task and scores[at].p >= _LIKELY_TO_DOUBT
        if caution := _rule(ranking, at, shown) or _hazard(ranking, at, shown, doubts=doubts):
            act = steps[at].public("")
            yield f"If you call {_call(act.tool or act.object, act.parameters, shown)}: {caution}"


def _rule(ranking: Ranking, at: int, shown: Callable[[str], str]) -> str | None:
    """What stands between the call and the upstream."""
    act = ranking.inventory[at]
    for step in (step for step in ranking.inventory if step.serves == at):
        if act.ruled_out and step.mode == "abstain" and step.guards:
            return _advice(step, act, shown)
        # A rule that only waits for a value may well not apply once the agent has given it.
        if step.requires and step.unblocks is not None and not _awaits_a_value(step):
            return _advice(step, act, shown)
    return None


def _awaits_a_value(step: Candidate) -> bool:
    return step.supplies or step.reasons[0].endswith(AWAITS_A_VALUE)


def _hazard(ranking: Ranking, at: int, shown: Callable[[str], str], *, doubts: bool) -> str | None:
    """A check or a wait that is worth more than going ahead, else the reason why the call has sunk."""
    act, worth = ranking.inventory[at], ranking.scores[at].utility
    if act.ruled_out:
        return None
    if act.alarm:
        return f"What {shown(act.alarm)} showed speaks against it. Tell the user first, unless they know."
    for step, score in zip(ranking.inventory, ranking.scores, strict=True):
        if step.serves != at or score.utility <= worth:
            continue
        if step.outlasts or step.detects.keys() - DOUBTS or (doubts and (step.detects or step.needed)):
            return _advice(step, act, shown)
    if any(hazard.name.startswith("rule ") or (doubts and hazard.name in DOUBTS) for hazard in act.hazards):
        return _reason(act, act, shown)
    return None


def _advice(step: Candidate, act: Candidate, shown: Callable[[str], str]) -> str:
    if step.mode in ("verify", "sandbox"):
        remedy = f"First run {_call(step.object, step.public('').parameters, shown)}."
    elif step.mode == "ask" and step.missing:
        return _reason(step, act, shown)
    elif step.mode == "ask" and not step.requires:
        remedy = "Ask the user first."
    else:
        remedy = _REMEDIES[step.mode]
    return f"{_reason(step, act, shown)} {remedy}"


def _reason(step: Candidate, act: Candidate, shown: Callable[[str], str]) -> str:
    reason = shorten(step.reasons[0], _LONGEST_REASON)
    for name in filter(None, (step.object, act.object)):
        reason = reason.replace(name, shown(name))
    return reason if reason.endswith((".", "!", "?")) else f"{reason}."


def _sure_step(lead: Intervention, shown: Callable[[str], str]) -> Iterator[str]:
    """Only a call, and none that cannot be undone. The agent knows better when it is done, and what to ask."""
    is_plain = lead.mode == "act" and lead.effect != "destructive" and not (lead.requires or lead.steps)
    if is_plain and (lead.confidence or 0.0) >= SURE:
        yield f"Likely next: {_call(lead.tool or lead.object, lead.parameters, shown)}."


def _call(object: str | None, parameters: JsonObject, shown: Callable[[str], str]) -> str:
    name, values = shown(object or ""), compact(parameters)
    is_showable = parameters and len(values) <= _LONGEST_VALUES and not has_mask(parameters)
    return f"{name} {values}" if is_showable else name
