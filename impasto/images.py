"""The one picture decoder, for training, the CLI and the services."""

import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from impasto import limits
from impasto.errors import InputError

Pixels: TypeAlias = NDArray[np.uint8]  # [height, width, 3], sRGB
PictureSource: TypeAlias = str | os.PathLike[str] | bytes | Image.Image

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
SUFFIXES |= {".heic", ".heif", ".jp2", ".jxl"}  # not read, but their owner must hear that they were left out

# No model looks at more than this, so a scan is shrunk as early as possible.
SHORT_SIDE, LONG_SIDE = 448, 4096

# Pillow's own guards would refuse scans that are within our limit, and PNGs with a long editing history.
Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = limits.PIXELS, limits.UPLOAD_BYTES
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def find_pictures(folder: Path) -> Iterator[Path]:
    """Every picture below `folder`, in name order. Hidden files and folders are passed over."""
    top = folder.resolve()
    followed = {top, *top.parents}

    def below(place: Path) -> Iterator[Path]:
        for path in sorted(path for path in place.iterdir() if not path.name.startswith(".")):
            if not path.is_dir():
                yield from [path] if path.suffix.lower() in SUFFIXES else ()
            elif not path.is_symlink():
                yield from below(path)
            elif (target := path.resolve()) not in followed and not target.is_relative_to(top):
                followed.add(target)  # once, and only if it leads somewhere new
                yield from below(path)

    return below(folder)


def read_picture(source: PictureSource) -> Image.Image:
    """Decode to upright sRGB, no larger than the models need. Reading the result changes nothing."""
    try:
        with _opened(source) as picture:
            if picture.width * picture.height > limits.PIXELS:
                raise Image.DecompressionBombError
            picture.draft(None, _working_size(picture))
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_srgb(_shrink(_to_8_bit(picture)), picture.info.get("icc_profile"))
    except Image.DecompressionBombError:
        raise InputError(f"the picture is over the limit of {limits.PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise InputError("not a JPEG, PNG, WebP, TIFF, BMP, GIF or AVIF picture") from None
    except Exception as error:  # Pillow's parsers raise whatever they trip over
        raise InputError(getattr(error, "strerror", None) or f"damaged picture: {error}") from None


def try_reading(source: PictureSource) -> Image.Image | InputError:
    """For work on many pictures, where a bad one must not stop the others."""
    try:
        return read_picture(source)
    except InputError as error:
        return error


def encoded(picture: Image.Image, form: str, **options: Any) -> bytes:
    picture.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def squash(picture: Image.Image, side: int) -> Pixels:
    return np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC))


def crop(picture: Image.Image, side: int) -> Pixels:
    return np.asarray(ImageOps.fit(picture, (side, side), Image.Resampling.LANCZOS))


def by_width(picture: Image.Image, side: int) -> Pixels:
    """ArtTalk's way: resize to the width, then crop or pad the height about its middle."""
    height = max(1, round(picture.height * side / picture.width))
    if height > side:
        return crop(picture, side)
    return np.asarray(
        picture.resize((side, height), Image.Resampling.BICUBIC).crop(
            (0, (height - side) // 2, side, (height + side) // 2)
        )
    )


def _opened(source: PictureSource) -> Image.Image:
    if isinstance(source, Image.Image):
        return source.copy()
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)


def _working_size(picture: Image.Image) -> tuple[int, int]:
    scale = min(1, SHORT_SIDE / min(picture.size), LONG_SIDE / max(picture.size))
    return max(1, round(picture.width * scale)), max(1, round(picture.height * scale))


def _shrink(picture: Image.Image) -> Image.Image:
    return picture.resize(_working_size(picture), Image.Resampling.BICUBIC, reducing_gap=2)


def _to_8_bit(picture: Image.Image) -> Image.Image:
    """Grey, RGB or CMYK, with transparent areas shown as white paper."""
    if picture.mode.startswith("I"):
        return picture.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    if picture.mode == "F":
        return picture.point(lambda value: value * 255 + 0.5).convert("L")
    if picture.has_transparency_data:
        layer = _shrink(picture.convert("RGBA"))
        paper = Image.new("L" if picture.mode in ("L", "LA") else "RGB", layer.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    return picture if picture.mode in ("L", "RGB", "CMYK") else picture.convert("RGB")


def _to_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            source, srgb = ImageCms.getOpenProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, source, srgb, outputMode="RGB") or picture
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that is damaged or does not fit the pixels
    picture = picture.convert("RGB")
    picture.info.clear()
    return picture
