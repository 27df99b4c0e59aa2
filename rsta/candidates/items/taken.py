"""Understands an agent that reports a step by the item's id, as the slate named it, rather than by the tool."""

from dataclasses import replace

from rsta.candidates.action_space import ActionSpace
from rsta.candidates.items.finding import look_up
from rsta.candidates.items.item_tools import takers
from rsta.core.state import Event, State, Step


def with_items_as_calls(state: State, offering: ActionSpace) -> State:
    if not offering.shelves or not offering.item_takers or all(offering.tool(s.object) for _, s in state.steps):
        return state
    return replace(state, events=tuple(_as_call(event, offering) for event in state.events))


def _as_call(event: Event, offering: ActionSpace) -> Event:
    if (
        not isinstance(event, Step)
        or offering.tool(event.object)
        or not (found := look_up(offering.shelves, event.object))
    ):
        return event
    writers = (tool for name in offering.item_takers if (tool := offering.tool(name)) and tool.effect != "read")
    for name, slot in takers(writers, found.columns).items():
        return replace(event, object=name, parameters={slot.name: event.object} | event.parameters)
    return event
