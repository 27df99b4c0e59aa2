"""Tells an agent more about what is on offer than a slate does."""

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.finding import look_up
from rsta.core.errors import NotFoundError, did_you_mean
from rsta.core.requests import RankRequest
from rsta.core.slates import Description
from rsta.core.values import shorten

_NAMED_IN_WARNINGS = 5


def description_of(object: str, action_space: ActionSpace) -> Description:
    """A tool or item in full. Raises NotFoundError with the closest name."""
    if tool := action_space.tool(object):
        return Description(
            object=tool.name,
            kind="tool",
            description=tool.description,
            effect=tool.effect,
            effect_guessed=tool.effect_guessed,
            input_schema=tool.definition["inputSchema"],
        )
    if found := look_up(action_space.item_indexes, object):
        return Description(
            object=object,
            kind="item",
            description=found.columns.text(found.item),
            effect="write",
            effect_guessed=True,
            attributes=found.columns.public(found.item),
        )
    name = shorten(object, 80)
    if aside := next((entry for entry in action_space.catalog.set_aside if entry.name == name), None):
        raise NotFoundError(f"{name} is set aside: {aside.reason}.")
    remedy = "Use an `object` from a slate, and add `trajectory_id` if its tools came with a request."
    raise NotFoundError(f"There is no tool or item {name}.{did_you_mean(name, action_space.catalog.rows)} {remedy}")


def unknown_call_warnings(request: RankRequest, action_space: ActionSpace) -> list[str]:
    """Names the observed calls that nearly match a tool. An agent may use other services too, so no others."""
    unknown = [call.object for call in request.observed[-5:] if not action_space.tool(call.object)]
    near = ((name, did_you_mean(name[:100], action_space.catalog.rows, cutoff=0.85)) for name in unknown)
    return [f"The observed {shorten(name, 80)} is no tool here.{guess}" for name, guess in near if guess]


def set_aside_warnings(action_space: ActionSpace) -> list[str]:
    """Names what cannot be served. The service's own items are only counted: the reasons may quote private cells."""
    skipped = [entry for index in action_space.item_indexes for entry in index.skipped]
    entries = [*action_space.catalog.set_aside, *(skipped if action_space.items_given else ())]
    named = [f"{entry.name} is set aside: {entry.reason}." for entry in entries[:_NAMED_IN_WARNINGS]]
    unnamed = len(action_space.catalog.set_aside) + len(skipped) - len(named)
    return [*named, f"{unnamed} {'more ' if named else ''}tools or items are set aside."] if unnamed else named
