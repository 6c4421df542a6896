"""Each feature through each interface, at its usual size and at ten times that."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import httpx2
import numpy as np

import impasto
from benchmarks.inputs import make_pictures, new_order
from benchmarks.servers import running
from benchmarks.timing import IMPASTO, duration, medians, print_table, quietly, seconds
from impasto.catalogue.index import open_index, store
from impasto.catalogue.search import Catalogue
from impasto.client import RemoteStudio
from impasto.studio import Studio
from impasto.tagging.tags import Question, Tags
from impasto_services.settings import LOOPBACK, free_ports

USUAL, INDEXED = 4, 10_000
SIZES = (USUAL, 10 * USUAL)

Work = Callable[[int], object]


def run(scratch: Path) -> None:
    pictures = {size: make_pictures(scratch / str(size), size) for size in SIZES}
    (http_port,), here = free_ports(1), impasto.load()
    with running(scratch, *IMPASTO, "serve", "--port={}", f"--http-port={http_port}") as (port, _):
        there = RemoteStudio(f"{LOOPBACK}:{port}", None, False, None, 120)
        calls = {
            **_calls("Python", here, pictures),
            **_calls("gRPC", there, pictures),
            "gRPC: stream": lambda size: list(there.stream(new_order(size))),
            **_requests(httpx2.Client(base_url=f"http://{LOOPBACK}:{http_port}/v1", timeout=120), pictures),
        }
        rows = [[name, *medians(1, *(partial(work, size) for size in SIZES))] for name, work in calls.items()]
    rows += [[name, *(seconds(partial(work, size)) for size in SIZES)] for name, work in _commands(scratch).items()]
    print_table(["What", *(f"{size} items" for size in SIZES)], ([row[0], *map(duration, row[1:])] for row in rows))  # type: ignore[arg-type]
    print_table(["Indexed", "Loading", "By text", "By theme", "`impasto search`"], _searches(here, pictures[USUAL][0]))


def _calls(interface: str, studio: Studio, pictures: dict[int, list[Path]]) -> dict[str, Work]:
    return {
        f"{interface}: paint": lambda size: studio.fulfil(new_order(size)),
        f"{interface}: words": lambda size: studio.words(_misspelt(size)),
        f"{interface}: tag": lambda size: studio.tag(pictures[size]),
        f"{interface}: embed texts": lambda size: studio.embed(_misspelt(size)),
    }


def _requests(client: httpx2.Client, pictures: dict[int, list[Path]]) -> dict[str, Work]:
    return {
        "HTTP: paint": lambda size: client.post(
            "images/generations", json={"prompt": " ".join(new_order().keywords), "n": size}
        ).raise_for_status(),
        "HTTP: tag": lambda size: client.post(
            "tags", files=[("file", path.read_bytes()) for path in pictures[size]]
        ).raise_for_status(),
    }


def _commands(scratch: Path) -> dict[str, Work]:
    def on_folder(command: str) -> Work:
        return lambda size: quietly(*IMPASTO, *command.split(), scratch / str(size))

    return {
        "`impasto paint`": lambda size: quietly(*IMPASTO, "paint", *new_order().keywords, "-n", size, "-o", scratch),
        "`impasto words`": lambda size: quietly(*IMPASTO, "words", *_misspelt(size)),
    } | {f"`impasto {name}`": on_folder(name) for name in ("tag", "index", "collection check", "collection label")}


def _searches(studio: Studio, picture: Path) -> Iterator[list[str]]:
    """The rows are copies of one picture's, with random embeddings, and their files are links to it."""
    (tags,) = studio.tag_each([picture], Question(threshold=0, embedding=True))
    assert isinstance(tags, Tags) and tags.embedding is not None
    numbers, random = count(), np.random.default_rng()
    (folder := picture.parents[1] / "indexed").mkdir()
    for added in (INDEXED, 9 * INDEXED):
        with open_index(folder, create=True) as database:
            for name in (f"{next(numbers)}.jpg" for _ in range(added)):
                (folder / name).symlink_to(picture)
                random.shuffle(tags.embedding)
                store(database, name.encode(), "", tags)
        started = time.perf_counter()
        catalogue = Catalogue(folder, studio)
        loading = time.perf_counter() - started
        times = medians(
            9,
            lambda: catalogue.search(" ".join(new_order().keywords)),  # noqa: B023
            partial(catalogue.search, theme=tags.themes[0].label),
        )
        command = seconds(partial(quietly, *IMPASTO, "search", folder, "sea"))
        yield [f"{len(catalogue):,}", *map(duration, (loading, *times, command))]


def _misspelt(size: int) -> list[str]:
    return [f"{new_order().keywords[0]}q" for _ in range(size)]
