"""Prompts and pictures that nothing has been tuned to, and that differ on every run."""

import random
from functools import cache
from pathlib import Path

import impasto
from impasto.bundle import Bundle
from impasto.painting import Order, random_seed

SMALL, LARGE = (256, 256), (4000, 3000)


@cache
def _vocabulary() -> list[str]:
    return Bundle.open("painter").manifest.vocabulary


def new_order(count: int = 1) -> Order:
    return Order(tuple(random.sample(_vocabulary(), 3)), random_seed(), count)


def make_pictures(folder: Path, count: int, size: tuple[int, int] = SMALL) -> list[Path]:
    """JPEG files, with their keywords in sidecars."""
    folder.mkdir(parents=True)
    studio, paths = impasto.load(), [folder / f"{number}.jpg" for number in range(count)]
    for path in paths:
        studio.fulfil(order := new_order())[0].image.resize(size).save(path, quality=90)
        path.with_suffix(".txt").write_text(", ".join(order.keywords))
    return paths
