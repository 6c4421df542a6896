import shutil

import pytest

import impasto
from deployment import Running
from impasto.catalogue.index import Update
from impasto_services.settings import free_ports


@pytest.fixture(scope="package")
def collection(painted, studio, tmp_path_factory):
    folder = shutil.copytree(painted, tmp_path_factory.mktemp("served") / "collection")
    (folder / "red.png").rename(folder / "<img src=x onerror=alert(1)>.png")
    shutil.copy(folder / "sea.png", folder.parent / "secret.png")
    list(Update.find(folder, studio.tagger_id()).apply(studio))
    return folder


@pytest.fixture(scope="package")
def served(small_painter, collection, tmp_path_factory):
    """`impasto serve`, with the local back end, the gateway, and a second painter in its store."""
    (http_port,) = free_ports(1)
    options = ["--store", small_painter.folder.parent, "--http-port", http_port, "--collection", collection]
    with Running(tmp_path_factory.mktemp("logs"), "serve", *options) as running:
        running.url = f"http://127.0.0.1:{http_port}"
        yield running.ready()


@pytest.fixture
def client(served):
    with impasto.connect(served.address) as studio:
        yield studio
