"""What the service's own LightGBM models are trained with."""

from typing import Any

import lightgbm
from numpy.typing import NDArray

# One category against the rest, since grouping them by their mean overfits a small log.
COMMON: dict[str, Any] = {
    "verbosity": -1,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "max_cat_to_onehot": 256,
    "min_data_per_group": 3,
    "lambda_l2": 5,
}


def dataset(
    matrix: NDArray[Any], target: NDArray[Any], categorical: list[int], weight: NDArray[Any] | None = None
) -> lightgbm.Dataset:
    """A LightGBM data set, with the settings that all the service's models share."""
    # Without the filter, a log in which no column varies yet would be an error.
    settings = {"verbosity": -1, "max_bin": 63, "feature_pre_filter": False, "min_data_in_bin": 1, "num_threads": 1}
    return lightgbm.Dataset(matrix, target, weight=weight, categorical_feature=categorical, params=settings)
