"""Describes each retrieved tool to the model. No feature names a tool, so the model carries over to any service."""

from collections.abc import Sequence

import numpy as np

from rsta.core.inventory import Features
from rsta.core.retrieved import Grounding, Retrieved
from rsta.core.state import State
from rsta.rankers.features.fitting import fitting_features
from rsta.rankers.features.parts import part_features
from rsta.rankers.features.progress import moment_features, progress_features
from rsta.rankers.features.readiness import readiness_features, supply_features
from rsta.rankers.features.wording import wording_features


def describe(state: State, retrieved: Retrieved, groundings: Sequence[Grounding]) -> Features:
    if not retrieved.tools:
        return Features((), (), np.zeros((0, 0), dtype=np.float32))
    columns = wording_features(state, retrieved)
    columns |= progress_features(state, retrieved)
    columns |= readiness_features(groundings)
    columns |= supply_features(state, retrieved, groundings, columns)
    columns |= moment_features(state, retrieved)
    columns |= part_features(state, retrieved)
    columns |= fitting_features(retrieved, groundings)
    values = np.empty((len(columns), len(retrieved.tools)), dtype=np.float32)
    for at, column in enumerate(columns.values()):
        values[at] = column
    # Half precision is what the log stores, so a replay sees exactly what the model saw.
    return Features(
        tuple(columns),
        tuple(tool.name for tool in retrieved.tools),
        values.T.astype(np.float16).astype(np.float32, order="C"),
    )
