"""The commands that train and evaluate, on a collection of new pictures and on one ten times its size."""

from functools import partial
from pathlib import Path

from benchmarks.inputs import make_pictures, new_order
from benchmarks.timing import IMPASTO, duration, print_table, quietly, seconds

SIZES = (30, 300)
ONE_STEP = "--recipe={schedule: {steps: 1}}"  # the rest of a run takes as long as its budget says


def run(scratch: Path) -> None:
    columns = [_times(scratch / str(size), size) for size in SIZES]
    print_table(
        ["What", *(f"{size} pictures" for size in SIZES)],
        ([f"`impasto {name}`", *(duration(column[name]) for column in columns)] for name in columns[0]),
    )


def _times(scratch: Path, size: int) -> dict[str, float]:
    folder = scratch / "pictures"
    rows = [
        f"{path.name},{' '.join(new_order().keywords)},{('sea', 'land')[row % 2]},{('sad', 'happy')[row % 2]}\n"
        for row, path in enumerate(make_pictures(folder, size))
    ]
    (folder / "metadata.csv").write_text("".join(["file_name,keywords,themes,emotions\n", *rows]))
    commands: dict[str, list[object]] = {}
    for kind in ("painter", "tagger"):
        commands[f"train {kind}"] = ["-o", scratch / kind, ONE_STEP]
        commands[f"evaluate {kind}"] = [f"--{kind}", scratch / kind]
    commands["evaluate painter"] += ["--sheet", scratch / "sheet.png"]
    return {name: seconds(partial(quietly, *IMPASTO, *name.split(), folder, *rest)) for name, rest in commands.items()}
