"""Divides a world's wordings into those for training, those to develop on, and those for the final test."""

from collections.abc import Sequence
from functools import cache

from rsta.core.errors import ConfigError
from rsta.core.values import digest
from rsta.taskcards.simulation.world import World

SHARES = TRAINING, DEVELOPMENT, TEST = "training", "development", "test"
_DEALT_TO = (TRAINING, TEST, TRAINING, DEVELOPMENT)


@cache
def share_of(world: World, share: str) -> dict[str, list[str]]:
    """By type of task. They are dealt out in the order of their hashes, so that no author picks the test."""
    found = {}
    for kind, given in world.wordings.items():
        wordings = sorted(_distinct(kind, given), key=digest)
        found[kind] = [one for at, one in enumerate(wordings) if _DEALT_TO[at % len(_DEALT_TO)] == share]
    return found


def _distinct(kind: str, given: str | Sequence[str]) -> set[str]:
    lines = given.splitlines() if isinstance(given, str) else given
    if not all(isinstance(line, str) for line in lines):
        raise ConfigError(f"The world's `wordings` for {kind!r} must be texts.")
    if len(distinct := {line.strip() for line in lines} - {""}) < len(_DEALT_TO):
        raise ConfigError(
            f"The world's `wordings` have {len(distinct)} for {kind!r}. Give at least {len(_DEALT_TO)}, "
            "so that some can be kept from training."
        )
    return distinct


def sentence_on(share: str | None) -> str:
    """For a report. None stands for a world without `wordings`."""
    if share is None:
        return "This world keeps no wordings from training."
    if share == TRAINING:
        return "The tasks are worded as in training."
    return f"The tasks have the world's {share} wordings, which training never saw."
