"""impasto paint, impasto words"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from impasto.errors import InputError
from impasto_cli.options import Ca, Painter, Server, Tagger, Tls, open_studio
from impasto_cli.output import note, say

if TYPE_CHECKING:
    from impasto.painting import Painting

NAME_BYTES = 80


def paint(
    keywords: Annotated[list[str] | None, Argument(help="Words, or a sentence.", show_default=False)] = None,
    count: Annotated[int, Option("-n", "--count", help="Paintings for each prompt.")] = 1,
    seed: Annotated[int | None, Option(help="Painting k gets this seed plus k. Random if left out.")] = None,
    folder: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the PNG files go.")] = Path(),
    prompts: Annotated[Path | None, Option(metavar="FILE", help="One keyword list a line.")] = None,
    emotion: Annotated[str, Option(help="A mood to paint in, such as happy or sad.")] = "",
    variety: Annotated[float, Option(help="From 0, the most typical painting, to 1.5.")] = 1,
    best_of: Annotated[int, Option(help="Draft this many for each painting, and finish the best fit.")] = 1,
    tags: Annotated[bool, Option("--tags", help="Also print each painting's themes and emotion.")] = False,
    stages: Annotated[bool, Option("--stages", help="Also save the 64 and 128 px pictures.")] = False,
    painter: Painter = None,
    tagger: Tagger = None,
    server: Server = None,
    tls: Tls = False,
    ca: Ca = None,
) -> None:
    """Paint from keywords, and print the path of each file."""
    from impasto.painting import Order, random_seed

    if bool(keywords) == bool(prompts):
        raise InputError("give either keywords, as in `impasto paint sea boats sunset`, or --prompts FILE")
    lines = _read_prompts(prompts) if prompts else {"": keywords or []}
    seed, failed = random_seed() if seed is None else seed, False
    Order((), seed, count, emotion, variety, best_of)  # a bad option is refused once, not on every line
    with open_studio(painter, tagger, server, tls, ca) as studio:
        for row, (place, words) in enumerate(lines.items()):
            try:
                paintings = studio.paint(
                    words,
                    seed=seed + row * count,
                    count=count,
                    emotion=emotion,
                    variety=variety,
                    best_of=best_of,
                    tags=tags,
                    stages=stages,
                )
            except InputError as error:
                note(f"{place or 'impasto: '}{error}")
                failed = True
                continue
            _explain(paintings[0], place)
            for painting in paintings:
                number = f"{painting.seed - seed + 1:0{max(3, len(str(len(lines) * count)))}}-" if prompts else ""
                _save(painting, folder, number)
    raise Exit(failed)


def words(
    typed: Annotated[list[str] | None, Argument(metavar="[WORD]...", show_default=False)] = None,
    painter: Painter = None,
    server: Server = None,
    tls: Tls = False,
    ca: Ca = None,
) -> None:
    """List the painter's vocabulary, or show how these words are understood."""
    with open_studio(painter, None, server, tls, ca) as studio:
        lines: Sequence[object] = studio.words(typed) if typed else studio.vocabulary()
    for line in lines:
        say(line)
    if not lines:
        note("these are all filler words, which are passed over")


def _read_prompts(path: Path) -> dict[str, list[str]]:
    from impasto.text import read_text, split_list

    lines = enumerate(read_text(path).split("\n"), start=1)
    if not (prompts := {f"{path}, line {number}: ": [line] for number, line in lines if split_list(line)}):
        raise InputError(f"{path} has no prompts")
    return prompts


def _explain(painting: "Painting", place: str) -> None:
    for match in painting.words:
        if match.how != "exact":
            note(f"{place}{match}")
    if painting.tags_missing:
        note(f"{place}tags are missing: {painting.tags_missing}")


def _save(painting: "Painting", folder: Path, number: str) -> None:
    words = (
        "-".join(match.typed for match in painting.words if match.word).encode()[:NAME_BYTES].decode(errors="ignore")
    )
    stem = f"{number}{words}-{painting.seed}"
    for stage in painting.stages:
        say(stage.save(folder / f"{stem}-{stage.size}px.png"))
    path = painting.save(folder / f"{stem}.png")
    if tags := painting.tags:
        scores = (
            ", ".join(f"{each.label} {each.score:.2f}" for each in part) for part in (tags.themes, tags.emotions[:1])
        )
        say(path, *scores, tags.description)
    else:
        say(path)
