"""Scoring pictures against words that no head was trained on."""

from collections.abc import Sequence

import numpy as np

from impasto.graphs import Floats

# A logistic curve, fitted to the themes of the starter's training pictures.
SLOPE, MIDPOINT = 60, 0.02


def sentences(labels: Sequence[str]) -> list[str]:
    """What to embed. The first says nothing, so that each label is credited only with what it adds."""
    return ["a picture.", *(f"a picture of {label.replace('-', ' ').replace('_', ' ').lower()}." for label in labels)]


def match(pictures: Floats, embedded_sentences: Floats) -> Floats:
    """How likely each label is to fit each picture [n, labels], whatever the other labels are."""
    gain = pictures @ (embedded_sentences[1:] - embedded_sentences[0]).T
    return 1 / (1 + np.exp(-SLOPE * (gain - MIDPOINT)))
