import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import impasto
from impasto import BundleError, InputError
from impasto.bundle import MANIFEST, STARTERS, WEIGHTS, Bundle, Manifest, read_manifest


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTERS / "painter", tmp_path / "my-painter")


def edit(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(json.loads((folder / MANIFEST).read_text()) | changes))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: flip_a_bit(folder / WEIGHTS), "weights.safetensors does not match"),
        (lambda folder: (folder / "stage-2.onnx").unlink(), "stage-2.onnx is missing"),
        (lambda folder: (folder / MANIFEST).write_text('{"format": 1, "ki'), "not valid JSON"),
        (lambda folder: (folder / MANIFEST).unlink(), "no manifest.json"),
        (lambda folder: edit(folder, vocabulary=["sea"]), "does not match its id"),
        (lambda folder: edit(folder, files={"../secret.txt": "0"}), "files"),
        (lambda folder: edit(folder, format=2, kind="sculptor"), "newer format 2"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused_by_name(copy, damage, cause):
    damage(copy)
    with pytest.raises(BundleError, match=f"my-painter.*{cause}"):
        impasto.load(painter=copy)


def test_a_painter_is_not_a_tagger(copy):
    with pytest.raises(BundleError, match="is a painter, not a tagger"):
        impasto.load(tagger=copy)


@given(
    st.sampled_from(["kind", "id", "files", "themes", "backbone"]),
    st.none() | st.integers() | st.text() | st.lists(st.text()),
)
def test_no_change_to_what_a_manifest_decides_goes_unnoticed(tmp_path_factory, field, value):
    folder = tmp_path_factory.mktemp("manifest")
    shutil.copy(STARTERS / "tagger" / MANIFEST, folder)
    edit(folder, **{field: value})
    with pytest.raises(BundleError, match="damaged"):
        read_manifest(folder)


def test_a_bundle_replaces_only_a_bundle_and_only_on_request(tmp_path):
    contents, manifest = tmp_path / "contents", Manifest(kind="tagger", trained_on=[], recipe={})
    contents.mkdir()
    (contents / "a.bin").write_bytes(b"one")
    first = Bundle.create(tmp_path / "made", manifest, contents)
    (contents / "a.bin").write_bytes(b"two")
    with pytest.raises(InputError, match="--overwrite"):
        Bundle.create(first.folder, manifest, contents)
    with pytest.raises(InputError, match="not a bundle"):
        Bundle.create(contents, manifest, contents, replace=True)
    assert (
        Bundle.create(first.folder, manifest, contents, replace=True).id
        == Bundle.open("tagger", first.folder).id
        != first.id
    )
    (first.folder / ".git").mkdir()
    with pytest.raises(InputError, match=r"also holds \.git"):
        Bundle.create(first.folder, manifest, contents, replace=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["contents", "made"]


def test_the_starters_are_small_and_state_their_terms():
    assert sum(path.stat().st_size for path in STARTERS.rglob("*")) <= 30_000_000
    for kind in ("painter", "tagger"):
        assert "non-commercial" in Bundle.open(kind).manifest.trained_on[0].terms
