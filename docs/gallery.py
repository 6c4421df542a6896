"""Paints the README's gallery: a column for each prompt, with the consecutive seeds 0 to 23. Nothing is picked."""

from pathlib import Path

import numpy as np

import impasto
from impasto_training.evaluation.sheets import sheet_of

PROMPTS = "seascape, snowy village, forest, vase of flowers, city street, sunset, mountain, portrait of a woman"

studio = impasto.load()
columns = [studio.paint(prompt, seed=3 * place, count=3) for place, prompt in enumerate(PROMPTS.split(", "))]
rows = [[np.asarray(painting.image) for painting in row] for row in zip(*columns, strict=True)]
sheet_of(rows).save(Path(__file__).with_name("gallery.jpg"), quality=88)
