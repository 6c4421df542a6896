import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generated import shape
from impasto import InputError
from impasto_training.collection import read_collection
from impasto_training.painter.words import count_words
from impasto_training.tables import read_table

CLEAN = 'file_name,keywords,themes,split\nsub/café 1.png,"sea, boats",winter,train\nb.png,dog,,test\n'
EXPECTED = [("b.png", "test", ("dog",), ()), ("sub/café 1.png", "train", ("sea", "boats"), ("winter",))]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("sub/café 1.png", "b.png"):
        shape("red", 0).save(tmp_path / name)
    return tmp_path


def summary(folder):
    return [(each.name, each.split, each.keywords, each.themes) for each in read_collection(folder).pictures]


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "File Name;Keywords;Theme;Split\nsub/café 1.png;sea, boats;winter;Train\nb.png;dog;;TEST\n",
        "sep=,\nMy paintings,,,\n\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("sub/café", ".\\sub\\cafe\u0301").replace("b.png", "B.PNG"),
        'file_name\tkeywords\tthemes\tsplit\t\nsub/café 1.png\t"sea\nboats"\t winter \t\t\nb.png\tdog\t\ttest\t\n',
    ],
    ids=["clean", "excel", "old-mac", "semicolons", "title-and-blanks", "windows-paths", "tabs"],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(folder, table):
    (folder / "metadata.csv").write_bytes(table.encode())
    assert summary(folder) == EXPECTED


def test_jsonl_reads_like_csv(folder):
    rows = [
        {"file_name": name, "split": split, "keywords": words, "themes": themes or None}
        for name, split, words, themes in EXPECTED
    ]
    (folder / "metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert summary(folder) == EXPECTED


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace('"', "").encode(), "line 2: 5 cells under 4 headings"),
        (CLEAN.replace('boats"', "boats").encode(), "line 2: a double quote"),
        (CLEAN.replace("file_name", "picture").encode(), "no file_name column"),
        (CLEAN.replace("test", "later").encode(), "line 3: the split 'later'"),
        ((CLEAN + "b.png,cat,,test\n").encode(), "line 4 describes b.png again"),
    ],
    ids=range(7),
)
def test_a_table_that_cannot_be_read_names_the_cause(folder, table, cause):
    (folder / "metadata.csv").write_bytes(table)
    with pytest.raises(InputError, match=cause):
        read_collection(folder)


@given(
    st.lists(st.text("ab é,;|\"'=", min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_any_cell_survives_any_delimiter(tmp_path_factory, cells, delimiter):
    text, path = io.StringIO(), tmp_path_factory.mktemp("table") / "metadata.csv"
    csv.writer(text, delimiter=delimiter).writerows([("file_name", "title"), *(("a.png", cell) for cell in cells)])
    path.write_bytes(text.getvalue().encode())
    assert [row.cells["title"] for row in read_table(path)] == [" ".join(cell.split()) for cell in cells]


def test_a_row_with_no_picture_is_reported(folder):
    (folder / "metadata.csv").write_text(CLEAN + "gone.png,cat,,\n")
    ((place, reason),) = read_collection(folder).skipped
    assert place.endswith("line 4")
    assert "gone.png" in reason


def test_sidecars_give_keywords_and_a_bare_picture_still_has_a_word(folder):
    (folder / "b.txt").write_text("Dogs\na dog in 1890")
    assert count_words(read_collection(folder).pictures) == {"painting": 2, "dog": 1}


def test_model_labels_never_replace_the_owners(folder):
    (folder / "metadata.csv").write_text(CLEAN)
    rows = [{"file_name": name, "themes": "summer"} for name, *_ in EXPECTED]
    (folder / "model-labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    collection = read_collection(folder)
    assert [(each.themes, each.model_labelled) for each in collection.pictures] == [
        (("summer",), ("themes",)),
        (("winter",), ()),
    ]
    assert [each.themes for each in collection.by_owner().pictures] == [(), ("winter",)]
