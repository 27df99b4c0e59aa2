"""Masks a request before anything is made of it, and gives the agent back the values that it sent."""

from dataclasses import replace

from rsta.core.calls import CallAudit
from rsta.core.inventory import Candidate, Ranking
from rsta.core.redaction import Masks, Redactor, has_mask
from rsta.core.requests import RankRequest
from rsta.core.slates import Intervention, Missing, Slate


def masked_request(request: RankRequest, masks: Masks) -> RankRequest:
    """The request with its words, calls, items and tools masked."""
    calls = [*request.observed, *request.proposed]
    given = {"task": request.task, "said": request.said, "intent": request.intent, "messages": request.messages}
    given_calls = [call.model_dump(include={"parameters", "result"}) for call in calls]
    words, hidden_calls = masks.hide([[*given.values()], given_calls])
    calls = [call.model_copy(update=hidden) for call, hidden in zip(calls, hidden_calls, strict=True)]
    seen = len(request.observed)
    update = dict(zip(given, words, strict=True)) | {"observed": calls[:seen], "proposed": calls[seen:]}
    # In a tool's schema, a field's name stands before its type and not before a value.
    update |= {"items": masks.hide(request.items), "tools": masks.hide(request.tools, fields=False)}
    return request.model_copy(update=update)


def masked_ranking(ranking: Ranking, redactor: Redactor) -> Ranking:
    """The service's own signals and items may hold such values too."""
    if not (redactor.fields or redactor.patterns):
        return ranking

    def masked(step: Candidate) -> Candidate:
        parameters, signals, item = redactor.masks().hide([step.parameters, step.signals, step.item])
        hidden = (redactor.masks().hide(part.parameters) for part in step.steps)
        parts = tuple(part.model_copy(update={"parameters": own}) for part, own in zip(step.steps, hidden, strict=True))
        return replace(step, parameters=parameters, signals=signals, item=item, steps=parts)

    return replace(ranking, inventory=list(map(masked, ranking.inventory)))


def masked_audit(audit: CallAudit, masks: Masks) -> CallAudit:
    """What the rules saw and said of a call, as the log may hold it."""
    signals, message, notes = masks.hide([audit.signals, audit.message, audit.notes])
    verified = audit.verified and masks.hide_principal(audit.verified)
    return replace(audit, verified=verified, signals=signals, message=message, notes=notes)


def restored_slate(slate: Slate, masks: Masks) -> Slate:
    """The slate with this request's own values back in place of their masks."""
    if "redacted_" not in slate.model_dump_json():
        return slate
    return slate.model_copy(update={"interventions": [_restored(step, masks) for step in slate.interventions]})


def _restored(step: Intervention, masks: Masks) -> Intervention:
    """A value from an earlier request is gone, so the agent has to fill it in."""
    fields = masks.restore(step.model_dump())
    for name in [name for name, value in fields["parameters"].items() if has_mask(value)]:
        del fields["parameters"][name]
        fields.get("evidence", {}).pop(name, None)
        fields.setdefault("missing", {})[name] = Missing(type="any")
    return Intervention.model_validate(fields)
