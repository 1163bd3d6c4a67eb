"""The paper's 12 feature maps."""

import numpy as np
from scipy.ndimage import binary_dilation, distance_transform_edt

VARIANCES = (3, 5, 10)
NAMES = (
    "sea",
    "land",
    *(f"near {what} {variance}" for what in ("sea", "land", "coast") for variance in VARIANCES),
    "constant",
)


def feature_maps(land: np.ndarray) -> np.ndarray:
    """Sea, land, exp(−distance / σ²) from each and from the coast, and a constant; all in [−1, 0].

    Distances are in cells. [rows, columns] -> [rows, columns, 12].
    """
    coast = land & binary_dilation(~land)
    distances = [
        distance_transform_edt(~kind) if kind.any() else np.full(land.shape, np.inf)
        for kind in (~land, land, coast)
    ]
    near = [np.exp(-distance / variance) for distance in distances for variance in VARIANCES]
    return np.stack([~land, land, *near, np.zeros(land.shape)], 2) - 1
