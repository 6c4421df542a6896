"""Many pictures on one sheet, for the eye."""

from collections.abc import Sequence

from PIL import Image

from impasto.images import Pixels

CELL, GAP = 256, 4


def sheet_of(rows: Sequence[Sequence[Pixels] | Pixels]) -> Image.Image:
    pitch = CELL + GAP
    sheet = Image.new("RGB", (max(map(len, rows)) * pitch - GAP, len(rows) * pitch - GAP), "white")
    for down, row in enumerate(rows):
        for across, pixels in enumerate(row):
            sheet.paste(
                Image.fromarray(pixels).resize((CELL, CELL), Image.Resampling.BICUBIC), (across * pitch, down * pitch)
            )
    return sheet
