"""Timing rivals fairly, and printing the result."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median

IMPASTO = (sys.executable, "-m", "impasto_cli")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(rounds: int, *rivals: Callable[[], object]) -> list[float]:
    """Seconds for each. They take turns, so that a slow spell hits all alike, and the first round is not counted."""
    times = [list(map(seconds, rivals)) for _ in range(rounds + 1)]
    return [median(column) for column in zip(*times[1:], strict=True)]


def quietly(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def duration(taken: float) -> str:
    return f"{taken:.1f} s" if taken >= 1 else f"{1000 * taken:.3g} ms"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
