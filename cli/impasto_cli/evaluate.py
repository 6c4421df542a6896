"""impasto evaluate painter, impasto evaluate tagger"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from impasto_cli.options import Folder, Painter, Tagger
from impasto_cli.output import note

if TYPE_CHECKING:
    from impasto.bundle import Bundle

app = Typer(help="Measure a bundle on a collection's test split, and print JSON.", no_args_is_help=True)

Record = Annotated[bool, Option("--record", help="Also store the scores in the bundle's manifest.")]


@app.command()
def painter(
    folder: Folder,
    painter: Painter = None,
    sheet: Annotated[Path, Option(metavar="FILE", help="Where the sample sheet goes.")] = Path("samples.png"),
    record: Record = False,
) -> None:
    """FID by stage, FD-DINOv2, keyword fit, variety and copying, and a sample sheet."""
    from impasto.bundle import Bundle
    from impasto.files import write_new
    from impasto.images import encoded
    from impasto_training.evaluation.painter import evaluate_painter

    bundle = Bundle.open("painter", painter)
    report = evaluate_painter(bundle, folder)
    _publish(bundle, report.scores, record)
    sheet = write_new(sheet, encoded(report.sheet, "PNG"))
    note(f"the rows of {sheet} are: {', '.join(report.sheet_words)}")


@app.command()
def tagger(folder: Folder, tagger: Tagger = None, record: Record = False) -> None:
    """Accuracy with 95% intervals, the commonest-label baseline, scores by class and calibration."""
    from impasto.bundle import Bundle
    from impasto_training.evaluation.tagger import evaluate_tagger

    bundle = Bundle.open("tagger", tagger)
    _publish(bundle, evaluate_tagger(bundle, folder), record)


def _publish(bundle: "Bundle", report: Mapping[str, Any], record: bool) -> None:
    print(json.dumps({"bundle": bundle.id, **report}, indent=1))
    if record:
        bundle.manifest.scores |= {name: score for name, score in report.items() if isinstance(score, int | float)}
        bundle.manifest.write(bundle.folder)
