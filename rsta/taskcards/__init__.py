"""The research bench. The names in `__all__` are what a world, an arm or an agent of your own is written against."""

from rsta.taskcards.cases import Case, Dice
from rsta.taskcards.moves import Move
from rsta.taskcards.turns import Turn
from rsta.taskcards.views import Lesson, Moment, View
from rsta.taskcards.world import World, tool

__all__ = ["Case", "Dice", "Lesson", "Moment", "Move", "Turn", "View", "World", "tool"]
