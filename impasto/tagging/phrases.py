"""Scoring pictures against words that no head was trained on."""

from collections.abc import Sequence

import numpy as np

from impasto.graphs import Floats

# A logistic curve, fitted to the themes of the starter's training pictures. Those lists are far from
# complete, so a label that is present weighs four times as much as one that is absent.
SLOPE, MIDPOINT = 62, 0.055


def sentences(labels: Sequence[str]) -> list[str]:
    """What to embed. The first says nothing, so that each label is credited only with what it adds."""
    return ["a picture.", *(f"a picture of {label.replace('-', ' ').replace('_', ' ').lower()}." for label in labels)]


def match(pictures: Floats, embedded_sentences: Floats, typical: Floats) -> Floats:
    """How likely each label is to fit each picture [n, labels], whatever the other labels are.

    Some words are near every picture, so each is measured against how near it is to the `typical` one.
    """
    directions = (embedded_sentences[1:] - embedded_sentences[0]).T
    scores: Floats = 1 / (1 + np.exp(-SLOPE * (pictures @ directions - typical @ directions - MIDPOINT)))
    return scores
