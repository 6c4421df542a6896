"""Half an hour of mixed calls, good and bad, to show whether memory stays flat and whether any call fails."""

import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from benchmarks.inputs import LARGE, make_pictures, new_order
from benchmarks.servers import megabytes, running
from benchmarks.timing import IMPASTO, print_table, quietly
from impasto.client import RemoteStudio
from impasto.errors import InputError
from impasto_services.settings import LOOPBACK, free_ports

MINUTES, LOOK_EVERY, CALLERS, LONGEST_PAUSE = 30, 5, 3, 2


def run(scratch: Path) -> None:
    pictures = make_pictures(scratch / "small", 12) + make_pictures(scratch / "large", 2, LARGE)
    quietly(*IMPASTO, "index", scratch / "small")
    (http_port,), outcomes = free_ports(1), list[tuple[str, str]]()
    options = "--backend=torchserve", f"--http-port={http_port}", f"--collection={scratch / 'small'}"
    with running(scratch, *IMPASTO, "serve", "--port={}", *options) as (port, server), ThreadPoolExecutor() as pool:
        studio = RemoteStudio(f"{LOOPBACK}:{port}", None, False, None, 120)
        calls = _calls(studio, httpx2.Client(base_url=f"http://{LOOPBACK}:{http_port}/v1", timeout=120), pictures)
        started, memory = time.monotonic(), {}
        for _ in range(CALLERS):
            pool.submit(_keep_calling, calls, started + 60 * MINUTES, outcomes)
        for minute in range(LOOK_EVERY, MINUTES + 1, LOOK_EVERY):
            time.sleep(max(0, started + 60 * minute - time.monotonic()))
            memory[minute] = {child.cmdline()[-1]: megabytes(child) for child in server.children()}
    rows = ([role, *(each[role] for each in memory.values())] for role in memory[MINUTES])
    print_table(["MB at minute", *map(str, memory)], rows)
    print_table(
        ["Call", "Outcome", "Times"], ([*outcome, times] for outcome, times in sorted(Counter(outcomes).items()))
    )


def _keep_calling(calls: dict[str, Callable[[], object]], until: float, outcomes: list[tuple[str, str]]) -> None:
    while time.monotonic() < until:
        name = random.choice(list(calls))
        try:
            calls[name]()
            outcomes.append((name, "answered"))
        except Exception as error:
            outcomes.append((name, "refused" if isinstance(error, InputError) else f"failed: {error}"))
        time.sleep(random.uniform(0, LONGEST_PAUSE))


def _calls(studio: RemoteStudio, http: httpx2.Client, pictures: list[Path]) -> dict[str, Callable[[], object]]:
    def words() -> str:
        return " ".join(new_order().keywords)

    def paint_and_tag() -> None:
        if missing := studio.paint(words(), emotion="sad", tags=True)[0].tags_missing:
            raise RuntimeError(missing)

    def upload() -> dict[str, bytes]:
        return {"file": random.choice(pictures).read_bytes()}

    return {
        "paint": lambda: studio.fulfil(new_order()),
        "paint several, with stages": lambda: studio.paint(words(), count=random.randint(2, 10), stages=True),
        "paint, with tags": paint_and_tag,
        "paint the best of 2": lambda: studio.paint(words(), best_of=2),
        "stream, and hang up": lambda: next(studio.stream(new_order(16))),
        "paint no known word": lambda: studio.paint("xqzzyx"),
        "words": lambda: studio.words(f"{words()}q"),
        "tag, with new labels": lambda: studio.tag(random.choice(pictures), labels=[words()]),
        "HTTP: paint": lambda: http.post("images/generations", json={"prompt": words()}).raise_for_status(),
        "HTTP: tag": lambda: http.post("tags", files=upload()).raise_for_status(),
        "HTTP: search": lambda: http.get("search", params={"text": words()}).raise_for_status(),
    }
