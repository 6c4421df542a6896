"""Figures computed from the features of pictures."""

import numpy as np

from impasto.graphs import Floats


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between the Gaussians that fit two sets of features."""
    means = [features.mean(0, dtype=np.float64) for features in (first, second)]
    # R'R is the covariance. The root of a product of covariances then has the trace of a nuclear norm.
    one, other = (
        np.linalg.qr((features - mean) / np.sqrt(max(1, len(features) - 1)), mode="r")
        for features, mean in zip((first, second), means, strict=True)
    )
    spreads = np.square(one).sum() + np.square(other).sum() - 2 * np.linalg.norm(one @ other.T, "nuc")
    return float(np.square(means[0] - means[1]).sum() + spreads)
