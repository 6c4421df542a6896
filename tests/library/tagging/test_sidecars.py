import json
import subprocess

import pytest

from impasto import InputError
from impasto.tagging.sidecars import add_to_sidecar
from impasto.tagging.xmp import DC, RDF


def exiftool(*arguments):
    return subprocess.check_output(["exiftool", "-quiet", *arguments])


def fields(path):
    return json.loads(exiftool("-json", "-struct", "-XMP:all", path))[0]


def test_xmp_that_we_write_reads_back_in_exiftool_as_text(tmp_path):
    labels = ["winter", "R&D <b>", "été", "]]>"]
    add_to_sidecar(tmp_path / "a.jpg", "xmp", labels)
    assert fields(tmp_path / "a.xmp")["Subject"] == labels


@pytest.mark.parametrize("subjects", [[], ["-Subject=Winter", "-Subject=mine"]])
@pytest.mark.parametrize("layout", ["Compact=", "Compact=Shorthand,OneDesc"])
def test_xmp_that_exiftool_wrote_keeps_all_its_fields(tmp_path, subjects, layout):
    path = tmp_path / "a.jpg.xmp"
    others = [
        "-Title=Été",
        "-Title-fr=Titre",
        "-Rating=4",
        "-Creator=Studio",
        "-CreatorCity=Oslo",
        "-Description=one\ntwo",
        "-XMP:Instructions=a\nb",
    ]
    exiftool("-api", layout, *others, *subjects, path)
    before = fields(path)
    add_to_sidecar(tmp_path / "a.jpg", "xmp", ["winter", "sad"])
    once = path.read_bytes()
    assert fields(path) == before | {"Subject": ["Winter", "mine", "sad"] if subjects else ["winter", "sad"]}
    add_to_sidecar(tmp_path / "a.jpg", "xmp", ["winter", "sad"])
    assert path.read_bytes() == once


@pytest.mark.parametrize(
    ("subject", "kept"),
    [("<d:subject/>", []), ("<d:subject><r:Bag/></d:subject>", []), ("<d:subject>mine</d:subject>", ["mine"])],
)
def test_an_empty_or_plain_subject_becomes_a_list(tmp_path, subject, kept):
    description = f'<r:Description xmlns:d="{DC}" r:about="">{subject}<d:source>here</d:source></r:Description>'
    (tmp_path / "a.xmp").write_text(
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="{RDF}">{description}</r:RDF></x:xmpmeta>'
    )
    add_to_sidecar(tmp_path / "a.jpg", "xmp", ["winter"])
    assert (fields(tmp_path / "a.xmp")["Subject"], fields(tmp_path / "a.xmp")["Source"]) == ([*kept, "winter"], "here")


def test_txt_keeps_what_a_person_wrote_and_never_duplicates(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffMy note.\r\nWinter, café\r\n".encode())
    for _ in range(2):
        add_to_sidecar(tmp_path / "a.jpg", "txt", ["winter", "sad"])
    assert (tmp_path / "a.txt").read_bytes() == "\ufeffMy note.\r\nWinter, café, sad\r\n".encode()


@pytest.mark.parametrize(
    ("kind", "content"), [("xmp", b"<x:xmpmeta"), ("xmp", b"<other/>"), ("txt", "été".encode("utf-16"))]
)
def test_a_sidecar_that_cannot_be_understood_is_left_alone(tmp_path, kind, content):
    (tmp_path / f"a.{kind}").write_bytes(content)
    with pytest.raises(InputError, match=f"a.{kind}"):
        add_to_sidecar(tmp_path / "a.jpg", kind, ["winter"])
    assert (tmp_path / f"a.{kind}").read_bytes() == content


def test_pictures_that_share_a_stem_do_not_share_tags(tmp_path):
    for name in ("a.jpg", "a.png"):
        (tmp_path / name).touch()
    (tmp_path / "a.txt").write_text("mine")
    add_to_sidecar(tmp_path / "a.jpg", "txt", ["one"])
    add_to_sidecar(tmp_path / "a.png", "txt", ["two"])
    assert [(tmp_path / name).read_text() for name in ("a.txt", "a.jpg.txt", "a.png.txt")] == [
        "mine",
        "mine, one\n",
        "mine, two\n",
    ]
