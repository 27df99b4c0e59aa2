"""The research bench. The names in `__all__` are what a world, an arm or an agent of your own is written against."""

from rsta.taskcards.simulation.cases import Case, Dice
from rsta.taskcards.simulation.moves import Move
from rsta.taskcards.simulation.turns import Turn
from rsta.taskcards.simulation.views import Lesson, Moment, View
from rsta.taskcards.simulation.world import World, tool

__all__ = ["Case", "Dice", "Lesson", "Moment", "Move", "Turn", "View", "World", "tool"]
