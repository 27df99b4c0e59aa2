"""BFCL for learned arms: 147 base tasks to practise on, and all four kinds of the other 53 to be scored on."""

from collections.abc import Sequence
from dataclasses import replace

from rsta.taskcards.environments.bfcl.environment import Bfcl
from rsta.taskcards.environments.environment import Task

HELD_OUT = (
    *(1, 2, 3, 4, 6, 14, 15, 17, 22, 29, 36, 38, 39, 40, 41, 48, 49, 53, 57, 58, 76, 77, 81, 83, 84, 90, 93, 96, 99),
    *(106, 109, 111, 112, 114, 115, 116, 121, 128, 134, 138, 146, 150, 159, 165, 177, 179, 180, 183, 190, 192, 195),
    *(196, 198),
)
"""The base tasks that are not among the model card's public runs. Nothing in rsta is trained or tuned on them."""


class BfclSplit(Bfcl):
    """The variants of a practised task are left out, since they share most of its words and calls."""

    def tasks(self) -> Sequence[Task]:
        marked = (replace(task, for_training=int(task.id.split("_")[-1]) not in HELD_OUT) for task in super().tasks())
        return [task for task in marked if task.kind == "base" or not task.for_training]
