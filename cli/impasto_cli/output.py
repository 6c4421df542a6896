"""Results go to stdout; progress and notes go to stderr. Users' text stays text in both."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")

UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: object) -> str:
    """A file name must not steer the terminal, or pass for a second line."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(*cells: object) -> None:
    print(*map(printable, cells), sep="\t", flush=True)


def note(text: str) -> None:
    from tqdm import tqdm

    tqdm.write(printable(text), sys.stderr)  # above a progress bar, if there is one


def progress(items: Iterable[Item], total: int, shown: bool = True) -> Iterable[Item]:
    from tqdm import tqdm

    return tqdm(
        items, total=total, unit="picture", delay=2, mininterval=0.2 if sys.stderr.isatty() else 10, disable=not shown
    )


class Rows:
    """Prints records as they come."""

    def __init__(self, form: str, widths: Mapping[str, int]) -> None:
        self._form, self._widths = form, widths
        if form != "jsonl":
            self._line(list(widths))

    def write(self, record: Mapping[str, Any]) -> None:
        if self._form == "jsonl":
            print(json.dumps(record), flush=True)
        else:
            self._line([self._cell(record.get(column)) for column in self._widths])

    def _cell(self, value: Any) -> str:
        if isinstance(value, list):
            return "; ".join(map(self._cell, value[:3] if self._form == "table" else value))
        if isinstance(value, dict):
            return f"{printable(value['label'])} {value['score']:.2f}"
        return "" if value is None else printable(value)

    def _line(self, cells: Sequence[str]) -> None:
        if self._form == "csv":
            guarded = [f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell for cell in cells]
            csv.writer(sys.stdout, lineterminator="\n").writerow(guarded)
        else:
            print("  ".join(map(str.ljust, cells, self._widths.values())).rstrip())
        sys.stdout.flush()
