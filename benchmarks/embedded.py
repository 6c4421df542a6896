"""Painting, tagging and starting up in one process, each beside its plain counterpart."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

import impasto
from benchmarks.inputs import LARGE, SMALL, make_pictures, new_order
from benchmarks.peers.eager import STARTER, EagerEmbedder, EagerStage, starter_chain, untrained_paper_chain
from benchmarks.timing import IMPASTO, duration, medians, print_table, quietly
from impasto.cores import core_count
from impasto.painter import LocalEmbedder, LocalStage
from impasto.painting import Brief, random_seed
from impasto.pipeline import BATCH, Pipeline, Stage, at_once
from impasto.pretrained import SIGLIP
from impasto.tagging.tagger import LocalTagger

PICTURES = 16


def run(scratch: Path) -> None:
    torch.set_num_threads(core_count())
    comparisons = [*_painting(), *_tagging(scratch), *_starting(scratch)]
    print_table(
        ["What", "Impasto", "Against", "Its time", "Ratio"],
        ([what, duration(ours), peer, duration(its), f"{its / ours:.1f}"] for what, peer, (ours, its) in comparisons),
    )
    print_table(["Convolutions", "GFLOP", "GFLOP a second"], _arithmetic())


def _painting() -> Iterator[tuple[str, str, list[float]]]:
    studio, paper, chain = impasto.load(), untrained_paper_chain(), starter_chain()
    stages = [EagerStage(paper, number) for number in (1, 2, 3)]
    published = Pipeline("paper", EagerEmbedder(paper), stages, LocalTagger(STARTER))
    times = medians(20, lambda: studio.fulfil(new_order()), lambda: at_once(published.paint(new_order())))
    yield "One painting as a PNG", "the `paper` networks, eager", times
    rivals = [_drawing([kind(number) for number in (1, 2, 3)]) for kind in (_our_stage, partial(EagerStage, chain))]
    yield "The three stages", "the same weights, eager", medians(50, *rivals)


def _tagging(scratch: Path) -> Iterator[tuple[str, str, list[float]]]:
    for name in ("preprocessor_config.json", "tokenizer_config.json", "special_tokens_map.json", "spiece.model"):
        SIGLIP.file(name)
    studio, peer = impasto.load(), transformers.pipeline("zero-shot-image-classification", str(SIGLIP.folder()))
    for width, height in (SMALL, LARGE):
        paths = list(map(str, make_pictures(scratch / str(width), PICTURES, (width, height))))
        times = medians(2, partial(studio.tag, paths), partial(peer, paths, candidate_labels=["sea"], batch_size=BATCH))
        yield f"Tagging {PICTURES} JPEGs of {width} x {height}", "transformers' zero-shot pipeline", times


def _starting(scratch: Path) -> Iterator[tuple[str, str, list[float]]]:
    painting, helping, importing = medians(
        5,
        lambda: quietly(*IMPASTO, "paint", *new_order().keywords, "-o", scratch),
        lambda: quietly(*IMPASTO, "--help"),
        lambda: quietly(sys.executable, "-c", "import torch"),
    )
    yield "`impasto paint`, start to file", "`import torch`", [painting, importing]
    yield "`impasto --help`", "`import torch`", [helping, importing]


def _arithmetic() -> Iterator[list[str]]:
    wide = torch.nn.Conv2d(256, 256, 3, padding=1).requires_grad_(False).to(memory_format=torch.channels_last)
    peak = partial(wide, torch.randn(4, 256, 64, 64).contiguous(memory_format=torch.channels_last))
    chain = starter_chain()
    for name, counted, timed in (
        ("One wide fp32 layer: the machine's peak", peak, peak),
        (
            "The three stages",
            _drawing([EagerStage(chain, number) for number in (1, 2, 3)]),
            _drawing([_our_stage(number) for number in (1, 2, 3)]),
        ),
    ):
        with FlopCounterMode(display=False) as counter:
            counted()
        work = counter.get_total_flops() / 1e9
        yield [name, f"{work:.1f}", f"{work / medians(20, timed)[0]:.0f}"]


def _our_stage(number: int) -> Stage:
    return LocalStage(STARTER, number)


def _drawing(stages: Sequence[Stage]) -> Callable[[], None]:
    blank = at_once(LocalEmbedder(STARTER).embed([Brief(new_order().keywords, random_seed())]))

    def draw() -> None:
        canvases = blank
        for stage in stages:
            canvases = at_once(stage.paint(canvases))

    return draw
