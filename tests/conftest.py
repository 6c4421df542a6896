import os
import shutil

import pytest
from hypothesis import settings

import impasto
from generated import SMALL, make_collection, shape, train_on

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs two halves side by side, so that the servers are started only once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("training" if item.path.parent.name == "training" else "others"))


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    os.environ.setdefault("IMPASTO_CACHE", str(tmp_path_factory.mktemp("cache")))
    os.environ.pop("IMPASTO_API_KEY", None)


@pytest.fixture(scope="session")
def studio():
    return impasto.load()


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """Red discs and blue squares, each labelled as such."""
    return make_collection(tmp_path_factory.mktemp("shapes"), 40)


@pytest.fixture(scope="session")
def small_painter(shapes, tmp_path_factory):
    """The default recipe with narrow networks, trained on the shapes."""
    return train_on(shapes, tmp_path_factory.mktemp("store") / "small", SMALL, steps=90)


@pytest.fixture(scope="session")
def painted(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("painted")
    prompts = {"sea": "sea, waves, marina", "forest": "forest, trees, landscape"}
    for name, keywords in prompts.items():
        studio.paint(keywords, seed=1, variety=0.5)[0].save(folder / f"{name}.png")
    shape("red", 0).save(folder / "red.png")
    return folder


@pytest.fixture
def gallery(painted, tmp_path):
    """sea.png, forest.png and red.png, in a folder that the test may change."""
    return shutil.copytree(painted, tmp_path / "gallery")
