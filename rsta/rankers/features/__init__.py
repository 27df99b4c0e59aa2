"""Describes each retrieved tool to the model. No feature names a tool, so the model carries over to any service."""

from collections.abc import Sequence

import numpy as np

from rsta.core.inventory import Features
from rsta.core.precedents import Precedents
from rsta.core.retrieved import Grounding, Retrieved, ToolShortlist
from rsta.core.state import State
from rsta.rankers.features.columns import Columns
from rsta.rankers.features.fills import fill_features, fillings_of
from rsta.rankers.features.findings import result_features
from rsta.rankers.features.learned_words import Cues, WordModels, cues_of, intent_word_features, word_features
from rsta.rankers.features.parts import part_features
from rsta.rankers.features.precedents import precedent_features
from rsta.rankers.features.progress import moment_features, progress_features
from rsta.rankers.features.supplies import supply_features
from rsta.rankers.features.surroundings import (
    intent_features,
    kinship_features,
    role_features,
    server_features,
    subject_features,
)
from rsta.rankers.features.traits import Toolset
from rsta.rankers.features.wording import wording_features

OPTIONAL = ("intent_", "precedent_")
"""How the names begin of the features that only a decision with an intent, or with precedents, has."""
LEFT_OUT = "share_left_out"
"""Only a decision with a shortlist has it: the chance that the right tool is not on it."""


def describe(
    state: State,
    retrieved: Retrieved,
    groundings: Sequence[Grounding],
    precedents: Precedents,
    words: WordModels | None,
    shortlist: ToolShortlist | None = None,
) -> Features:
    """`words` are the model's own. Training leaves them out at first, and adds their features once it has them.

    With a shortlist, only its tools get a row, though each is compared with all.
    """
    if not retrieved.tools:
        return Features((), (), np.zeros((0, 0), dtype=np.float32))
    tools, fillings = Toolset(retrieved.tools), fillings_of(groundings)
    columns = tools.features | wording_features(state, retrieved, tools)
    columns |= progress_features(state, retrieved, tools)
    columns |= fill_features(fillings)
    columns |= supply_features(state, retrieved, fillings, columns)
    columns |= moment_features(state, retrieved)
    columns |= part_features(state, retrieved, tools)
    columns |= role_features(retrieved)
    columns |= server_features(state, retrieved, tools, columns)
    columns |= kinship_features(state, retrieved, tools, columns)
    columns |= subject_features(state, tools, fillings, columns)
    columns |= result_features(state, tools)
    columns |= intent_features(retrieved, tools, groundings)
    columns |= precedent_features(state, retrieved, precedents)
    if words:
        intent = retrieved.intent.text if retrieved.intent else ""
        columns |= learned_columns(words, cues_of(state, retrieved.tools), intent, columns)
    if shortlist:
        return as_features(columns | {LEFT_OUT: shortlist.share_left_out}, tools.names, shortlist.kept)
    return as_features(columns, tools.names)


def learned_columns(words: WordModels, cues: Cues, intent: str, known: Columns) -> Columns:
    """The features that the models of words add to the `known` ones."""
    return word_features(words, cues, known) | (intent_word_features(words, intent, cues, known) if intent else {})


def as_features(columns: Columns, objects: Sequence[str], kept: list[int] | None = None) -> Features:
    values = np.empty((len(columns), len(objects)), dtype=np.float32)
    for at, column in enumerate(columns.values()):
        values[at] = column
    if kept is not None:
        values, objects = values[:, kept], [objects[at] for at in kept]
    # Half precision is what the log stores, so a replay sees exactly what the model saw.
    return Features(tuple(columns), tuple(objects), values.T.astype(np.float16).astype(np.float32, order="C"))
