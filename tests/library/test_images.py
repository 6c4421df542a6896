import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from impasto import InputError
from impasto.images import by_width, crop, encoded, find_pictures, read_picture, squash

ACROSS, DOWN = np.meshgrid(np.linspace(20, 230, 64), np.linspace(20, 230, 48))
PLAIN = Image.fromarray(np.stack([ACROSS, DOWN, 250 - ACROSS], axis=2).astype(np.uint8))


def distance(first, second):
    assert (first.mode, first.size) == ("RGB", second.size)
    return np.abs(np.asarray(first, float) - np.asarray(second.convert("RGB"))).mean()


def declaring(width, height):
    """A PNG whose header gives a size that its data does not have."""
    file = encoded(PLAIN, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + file[24:29]
    return file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:]


@pytest.mark.parametrize(
    ("form", "mode"),
    [
        *((form, "RGB") for form in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")),
        ("JPEG", "CMYK"),
        ("TIFF", "CMYK"),
        ("PNG", "RGBA"),
    ],
)
def test_every_format_reads_as_its_plain_twin(form, mode):
    assert distance(read_picture(encoded(PLAIN.convert(mode), form)), PLAIN) < 4


@pytest.mark.parametrize("form", ["PNG", "TIFF"])
def test_16_bit_grey_is_scaled_and_not_clipped(form):
    grey = PLAIN.convert("L")
    assert distance(read_picture(encoded(Image.fromarray(np.asarray(grey, np.uint16) * 257), form)), grey) == 0


@pytest.mark.parametrize("form", ["JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "stored"), list(enumerate([0, 3, 1, 5, 2, 6, 4], start=2)))
def test_every_orientation_comes_out_upright(form, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert distance(read_picture(encoded(PLAIN.transpose(Image.Transpose(stored)), form, exif=exif)), PLAIN) < 4


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_white_paper(mode):
    assert read_picture(encoded(Image.new(mode, (4, 4)), "PNG")).getpixel((0, 0)) == (255, 255, 255)


def test_an_icc_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    stored = Image.merge("RGB", PLAIN.split()[::-1])
    assert distance(read_picture(encoded(stored, "PNG", icc_profile=swapped)), PLAIN) < 1


def test_a_scan_is_shrunk_and_reading_the_result_changes_nothing():
    small = read_picture(encoded(PLAIN.resize((4000, 3000)), "JPEG"))
    assert small.size == (597, 448)
    assert distance(read_picture(encoded(small, "BMP")), small) == 0


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a JPEG"),
        (encoded(PLAIN, "JPEG")[:800], "damaged"),
        (declaring(20_000, 13_000), "250 megapixels"),
        (declaring(90_000, 90_000), "250 megapixels"),
    ],
    ids=["empty", "postscript", "truncated", "large", "huge"],
)
def test_a_bad_file_is_refused_with_its_reason(content, reason):
    with pytest.raises(InputError, match=reason):
        read_picture(content)


def test_a_png_with_a_long_editing_history_is_read():
    (history := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    assert distance(read_picture(encoded(PLAIN, "PNG", pnginfo=history)), PLAIN) == 0


def test_a_lab_scan_and_the_first_of_several_pages_read_as_their_plain_twin():
    lab = ImageCms.profileToProfile(PLAIN, *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
    assert distance(read_picture(encoded(lab, "TIFF")), PLAIN) < 2
    for form in ("MPO", "GIF", "WEBP", "PNG", "TIFF", "AVIF"):
        assert distance(read_picture(encoded(PLAIN, form, save_all=True, append_images=[PLAIN.rotate(90)])), PLAIN) < 4


def test_a_tiff_whose_tags_have_the_wrong_type_is_called_damaged():
    strips_as_text = encoded(PLAIN, "TIFF").replace(struct.pack("<HH", 273, 4), struct.pack("<HH", 273, 2))
    with pytest.raises(InputError, match="damaged"):
        read_picture(strips_as_text)


@pytest.mark.parametrize(
    ("form", "locate", "layout"),
    [
        ("JPEG", lambda file: file.index(b"\xff\xc0") + 5, ">HH"),
        ("GIF", lambda _: 6, "<HH"),
        ("BMP", lambda _: 18, "<II"),
        ("WEBP", lambda _: 26, "<HH"),
        ("AVIF", lambda file: file.index(b"ispe") + 8, ">II"),
    ],
)
def test_the_header_alone_gets_a_picture_refused_for_its_size(form, locate, layout):
    file = bytearray(encoded(PLAIN, form))
    struct.pack_into(layout, file, locate(file), 16_000, 16_000)
    with pytest.raises(InputError, match="250 megapixels"):
        read_picture(bytes(file))


def test_the_three_ways_to_a_square():
    assert squash(PLAIN, 32)[16, 0, 0] < 25  # keeps the left edge
    assert crop(PLAIN, 32)[16, 0, 0] > 40  # loses it
    assert by_width(PLAIN, 32).any(axis=(1, 2)).tolist() == [False] * 4 + [True] * 24 + [False] * 4


def test_hidden_files_are_passed_over_and_links_cannot_loop(tmp_path):
    for name in ("a.JPG", "sub/b.png", ".c.png", "._a.JPG", ".git/d.png", "notes.txt", "phone.HEIC"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "other").mkdir()
    (tmp_path / "sub/up").symlink_to(tmp_path)
    (tmp_path / "sub/across").symlink_to(tmp_path / "other")
    (tmp_path / "other/back").symlink_to(tmp_path / "sub")
    assert [path.name for path in find_pictures(tmp_path)] == ["a.JPG", "phone.HEIC", "b.png"]
