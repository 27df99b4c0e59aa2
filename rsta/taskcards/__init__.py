"""The research bench. The names in `__all__` are what a world, an arm or an agent of your own is written against."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsta.taskcards.environments.environment import Environment, KeyStep, Scores, Task, ToolResult
    from rsta.taskcards.environments.mcp_environment import McpEnvironment
    from rsta.taskcards.simulation.cases import Case, Dice
    from rsta.taskcards.simulation.moves import Move
    from rsta.taskcards.simulation.turns import Turn
    from rsta.taskcards.simulation.views import Lesson, Moment, View
    from rsta.taskcards.simulation.world import World, tool

__all__ = [
    "Case",
    "Dice",
    "Environment",
    "KeyStep",
    "Lesson",
    "McpEnvironment",
    "Moment",
    "Move",
    "Scores",
    "Task",
    "ToolResult",
    "Turn",
    "View",
    "World",
    "tool",
]
_MODULES = (
    "environments.environment",
    "environments.mcp_environment",
    *(f"simulation.{name}" for name in ("cases", "moves", "turns", "views", "world")),
)


def __getattr__(name: str) -> Any:
    """Loads late, so that an `Environment` can be written for a Python that has none of rsta's packages."""
    for module in _MODULES if name in __all__ else ():
        if hasattr(found := import_module(f"{__name__}.{module}"), name):
            return getattr(found, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
