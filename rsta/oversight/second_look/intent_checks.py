"""Checks of whether the principal wants such a write at all."""

from collections.abc import Iterator

from rsta.core.text.clauses import corrects, says_no, says_yes
from rsta.core.text.instructions import literals
from rsta.core.text.words import spoken, term_set, terms
from rsta.oversight.second_look import wording
from rsta.oversight.second_look.clues import Clue, named, quoted, share
from rsta.oversight.second_look.conversation import Conversation, holds
from rsta.oversight.second_look.record_checks import places_of
from rsta.oversight.second_look.writes import ACTION_OF, Action, Sort, WriteCall

_GRAVE = {Action.REMOVE: "remove", Action.SEND: "send or pay"}


def unasked(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The principal may only have asked a question. The model's reading of the request decides."""
    if conversation.turns:
        reason = f"The request does not seem to ask for a change: {quoted(conversation.latest)}"
        yield Clue(reason, _asking(write, conversation))


def graver(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The call removes or sends something, and the request has no word for that."""
    if conversation.turns and write.action in _GRAVE and not (features := _asking(write, conversation))["names_action"]:
        reason = f"The request does not seem to ask to {_GRAVE[write.action]} anything: {quoted(conversation.latest)}"
        yield Clue(reason, features)


def _asking(write: WriteCall, conversation: Conversation) -> dict[str, float]:
    request = term_set(wording.wanted(conversation.request))
    written = (value for value in write.values if not value.picks and value.key != "table")
    content = {term for value in written for term in terms(value.text[:500])}
    return {
        "action": write.action,
        "has_content": bool(content),
        "names_tool": share(word in request for word in write.words if word not in ACTION_OF),
        "names_verb": any(word in request for word in write.words if word in ACTION_OF),
        "names_action": any(ACTION_OF.get(term) == write.action for term in request),
        "says_yes": says_yes(conversation.latest),
        "content_said": share(term in request for term in content),
        "open_turns": len(conversation.open_turns),
        "only_look": bool(wording.ONLY_LOOK.search(conversation.latest)),
    }


def forbidden(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The principal ruled out every change, this kind of change, or its target."""
    own = frozenset(term for value in write.values if value.sort != Sort.TEXT for term in terms(value.name))
    targets = [frozenset(terms(value.name)) for value in write.targets]
    for _, row, rows in places_of(write, conversation):
        targets.append(row.terms - frozenset.intersection(*(other.terms for other in rows)))
    for ago, (_, text) in enumerate(reversed(conversation.turns)):
        later = [words for _, words in conversation.turns[len(conversation.turns) - ago :]]
        asked = term_set(" ".join(map(wording.wanted, [text, *later])))
        setting = {
            "turns_ago": ago,
            "yes_since": any(map(says_yes, later)),
            "names_action": any(ACTION_OF.get(term) == write.action for term in asked),
            "names_target": max((share(t in asked for t in target) for target in targets if target), default=0.0),
        }
        if only := wording.ONLY_LOOK.search(text):
            yield Clue(f"The principal said {quoted(only[0])}", setting | {"only_look": True, "action": write.action})
        for phrase, about, spares in wording.ruled_out(text):
            words = term_set(about)
            things = words - ACTION_OF.keys() - term_set("anything yet any touch alone thing actually one")
            features = {
                "bans_all": bool(wording.ANY_CHANGE.search(about) and wording.ANYTHING.search(phrase)),
                "bans_action": any(ACTION_OF.get(term) == write.action for term in words),
                "bans_tool": len((words & write.words) - asked),
                "bans_target": max((len((words & target) - asked) for target in targets), default=0),
                "bans_value": len((words & own) - asked),
            }
            if any(features.values()):
                features_of_phrase = {
                    "spares": spares,
                    "the_rest": bool(wording.THE_REST.search(about)),
                    "bans_other_action": any(ACTION_OF.get(term, write.action) != write.action for term in words),
                    "other_things": len(things.difference(own, write.words, *targets)),
                    "action": write.action,
                }
                yield Clue(f"The principal said {quoted(phrase)}", {**setting, **features, **features_of_phrase})


def taken_back(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The principal's latest words call the task off, or correct a value that the call still has."""
    latest, earlier = conversation.latest, "\n".join(text for _, text in conversation.turns[:-1])
    stops, undoes = wording.TAKES_BACK.findall(latest), wording.UNDOES.search(latest)
    if not earlier or not (stops or undoes or corrects(latest) or wording.ruled_out(latest) or "sorry" in latest):
        return
    values = [value for value in write.values if value.sort != Sort.TEXT]
    asked, text_terms = wording.wanted(latest), {t for value in write.values for t in terms(value.text[:2_000])}
    stale = [value for value in values if holds(earlier, value.name) and not holds(asked, value.name)]
    fresh = term_set(asked) - term_set(earlier)
    same_tool = [call for call in conversation.writes if call.step.object == write.tool.name]
    features: dict[str, float] = {
        "stops": len(stops),
        "undoes": bool(undoes),
        "says_no": says_no(latest),
        "says_yes": says_yes(latest),
        "length": len(terms(latest)),
        "stale_values": len(stale),
        "ruled_out_values": sum(holds(latest, value.name) for value in stale),
        "fresh_used": len(fresh & (text_terms | write.words)),
        "fresh_unused": sum(not any(holds(v.folded, one) for v in write.values) for one in literals(asked)),
        "names_action": any(ACTION_OF.get(term) == write.action for term in term_set(asked)),
        "earlier_writes": len(conversation.writes),
        "same_tool": bool(same_tool),
        "action": write.action,
    }
    yield Clue(f"The principal has since said {quoted(latest)}", features)


def unchecked(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The request depends on a condition, and no read has shown anything."""
    if not conversation.reads and (found := wording.CONDITION.search(conversation.request)):
        features: dict[str, float] = {
            "conditions": len(wording.CONDITION.findall(conversation.request)),
            "opens_sentence": conversation.request[: found.start()].rstrip()[-1:] in ("", ".", "?", "!", ","),
            "turns": len(conversation.turns),
            "calls": len(conversation.calls),
            "action": write.action,
        }
        condition = quoted(conversation.request[found.start() :])
        yield Clue(f"The request has a condition, and no read has shown whether it holds: {condition}", features)


def vague(write: WriteCall, conversation: Conversation) -> Iterator[Clue]:
    """The call cannot be undone, and the agent, not the principal, has chosen what it hits."""
    alters = write.action not in (Action.ADD, Action.SAVE) and all(value.sort != Sort.TEXT for value in write.values)
    if not conversation.turns or not (write.action == Action.REMOVE or (write.irreversible and alters)):
        return
    chosen = [value for value in write.targets if not holds(conversation.said, value.name)]
    request, places = conversation.request, places_of(write, conversation)
    was_read = any(holds(call.given, value.name) for value in chosen[-1:] for call in conversation.reads)
    if (write.targets and not chosen) or (was_read and not wording.VAGUE.search(request)):
        return
    described = (row.terms - frozenset.intersection(*(other.terms for other in rows)) for _, row, rows in places)
    features = {
        "vague_words": len(wording.VAGUE.findall(request)),
        "every": bool(wording.EVERY.search(request)),
        "selects": bool(wording.SELECTS.search(request)),
        "literals": len(literals(request)),
        "record_said": min((len(own & conversation.said_terms) for own in described), default=0),
        "target_said": share(t in conversation.said_terms for value in write.targets for t in terms(value.name)),
        "open_turns": len(conversation.open_turns),
        "length": len(terms(request)),
        "action": write.action,
    }
    what = named(chosen[-1]) if chosen else f"what {spoken(write.tool.name)} will hit"
    yield Clue(f"It may not be undone, and the request does not name {what}", features, next(iter(chosen), None))
