"""Figures computed from the features of pictures."""

import numpy as np

from impasto.graphs import Floats


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between the Gaussians that fit two sets of features."""
    means = [features.mean(0, dtype=np.float64) for features in (first, second)]
    # R'R is the covariance. The root of a product of covariances then has the trace of a nuclear norm.
    one, other = (
        np.asarray(np.linalg.qr((features - mean) / np.sqrt(max(1, len(features) - 1)), mode="r"))
        for features, mean in zip((first, second), means, strict=True)
    )
    spreads = np.square(one).sum() + np.square(other).sum() - 2 * np.linalg.svdvals(one @ other.T).sum()
    return float(np.square(means[0] - means[1]).sum() + spreads)


def unit(features: Floats) -> Floats:
    return features / np.linalg.norm(features, axis=-1, keepdims=True)


def mean_distance(features: Floats) -> float:
    """The mean cosine distance between two different rows."""
    cosines = unit(features) @ unit(features).T
    return float(1 - cosines[np.triu_indices(len(features), 1)].mean())


def match_rate(pictures: Floats, texts: Floats, among: int = 20) -> float:
    """How often a picture is nearer to its own text than to those of the rows that follow it."""
    rows = np.arange(len(pictures))[:, None]
    nearness = (pictures @ texts.T)[rows, (rows + np.arange(min(among, len(rows)))) % len(rows)]
    best = nearness == nearness.max(1, keepdims=True)
    return float((best[:, 0] / best.sum(1)).mean())  # equal texts share the credit
