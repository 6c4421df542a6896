"""A collection that is easy to learn, and recipes that are quick to train."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

KINDS = {
    "red": ((210, 30, 30), "red, disc", "Discs", "warm"),
    "blue": ((30, 30, 210), "blue, square", "Squares", "cool"),
    "green": ((30, 200, 30), "green, square", "Squares", "fresh"),
}

SMALL = {
    "schedule": {"batch": 4, "held_out": 4, "reviews": []},
    "networks": {
        "code": 16,
        "prior_width": 64,
        "prior_depth": 1,
        "draft_widths": [32, 16, 16, 8],
        "draft_depths": [1, 1, 1, 1],
        "refiner_widths": [[8, 8, 4], [8, 8, 4]],
    },
    "kernel_rate": 0.01,
    "generator_rate": 0.004,
    "prior_rate": 0.01,
    "stage_3_from": 0.8,
}
SMALL_PAPER = {
    "schedule": {"batch": 4, "held_out": 4, "reviews": []},
    "networks": {"generator_width": 4, "residual_blocks": 1, "critic_widths": [4, 2, 2]},
    "generator_rate": 0.002,
    "critic_rate": 0.005,
}


def shape(colour, seed):
    picture = Image.new("RGB", (96, 96), tuple(channel * 2 // 3 for channel in KINDS[colour][0]))
    left, top = np.random.default_rng(seed).integers(4, 48, 2)
    draw = ImageDraw.Draw(picture)
    (draw.ellipse if colour == "red" else draw.rectangle)((left, top, left + 44, top + 44), fill=KINDS[colour][0])
    return picture


def make_collection(folder, count, colours=("red", "blue")):
    folder.mkdir(exist_ok=True)
    with (folder / "metadata.csv").open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["file_name", "keywords", "themes", "emotions"])
        for number in range(count):
            colour = colours[number % len(colours)]
            shape(colour, number).save(folder / f"{number}.png")
            table.writerow([f"{number}.png", *KINDS[colour][1:]])
    return folder


def job_for(collection, bundle, changes, recipe="default", kind="painter", parent=None, **schedule):
    from impasto_training.job import Job
    from impasto_training.recipes import merged

    job = Job.of(kind, collection, bundle, recipe, parent=parent, terms=f"terms of {Path(bundle).name}")
    job.recipe = merged(merged(job.recipe, changes), {"schedule": schedule})
    return job


def train_on(*job, **options):
    from impasto_training.train import train

    return train(job_for(*job, **options))


def pixels(painting):
    return np.asarray(painting.image).astype(int)


def mean_colour(studio, keywords):
    return np.mean([pixels(painting).mean((0, 1)) for painting in studio.paint(keywords, seed=0, count=8)], axis=0)


def assert_same_up_to_rounding(first, second):
    difference = np.abs(pixels(first) - pixels(second))
    assert difference.mean() < 0.25
    assert difference.max() <= 8
