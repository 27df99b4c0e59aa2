"""Understands an agent that reports a step by the item's id, as the slate named it, rather than by the tool."""

from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.finding import look_up
from rsta.candidates.items.item_tools import item_tools
from rsta.core.state import Event, State, Step


def with_items_as_calls(state: State, action_space: ActionSpace) -> State:
    """The state with each step that names an item rewritten as a call of the tool that takes it."""
    if (
        not action_space.item_indexes
        or not action_space.item_tools
        or all(action_space.tool(s.object) for _, s in state.steps)
    ):
        return state
    return replace(state, events=tuple(_as_call(event, action_space) for event in state.events))


def _as_call(event: Event, action_space: ActionSpace) -> Event:
    if (
        not isinstance(event, Step)
        or action_space.tool(event.object)
        or not (found := look_up(action_space.item_indexes, event.object))
    ):
        return event
    writers = (tool for name in action_space.item_tools if (tool := action_space.tool(name)) and tool.effect != "read")
    for name, slot in item_tools(writers, found.columns).items():
        return replace(event, object=name, parameters={slot.name: event.object} | event.parameters)
    return event
