"""A collection's table, as a spreadsheet or a script saves it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from impasto.errors import InputError
from impasto.text import read_text

COLUMNS = ("file_name", "keywords", "title", "style", "genre", "themes", "emotions", "split")
DELIMITERS = ",;\t|"
TITLE_LINES = 20


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    cells: dict[str, str]


def read_table(path: Path) -> Iterator[Row]:
    """The rows that are not empty, with the known columns only."""
    read = _json_records if path.suffix.lower() == ".jsonl" else _csv_records
    for line, record in read(path):
        cells = {column: _cell(value) for name, value in record.items() if (column := _column(name))}
        if any(cells.values()):
            yield Row(f"{path}, line {line}", cells)


def _column(name: str) -> str | None:
    """'File Name', 'filename' and 'Theme' all name a column."""
    bare = re.sub(r"[\W_]", "", name).lower().removesuffix("s")
    return next((column for column in COLUMNS if column.replace("_", "").removesuffix("s") == bare), None)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else " ".join(str(value).strip().replace("\n", ", ").split())


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    for line, text in enumerate(read_text(path).split("\n"), start=1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {line}: not one JSON object on one line ({error.msg})") from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: not a JSON object")
        yield line, record


def _csv_records(path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        header = next(reader)
        known = [column for column in map(_column, header) if column]
        if repeated := {column for column in known if known.count(column) > 1}:
            raise InputError(f"{path}, line {line}: the column {min(repeated)} appears twice")
        line = start + reader.line_num + 1
        for cells in reader:
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} headings. "
                    f"Put a cell that contains {delimiter!r} in double quotes"
                )
            if cells != header:
                yield line, dict(zip(header, cells, strict=False))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a double quote is misplaced or not closed ({error})") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if "file_name" in map(_column, line.split(delimiter)):
                return number, delimiter
    raise InputError(f"{path} has no file_name column in its first {TITLE_LINES} lines")
