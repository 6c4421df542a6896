import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import grpc
import psutil
import pytest

import impasto
from deployment import Running, wait_until
from generated import assert_same_up_to_rounding
from impasto.v1.models_pb2 import AdvanceRequest, Canvas
from impasto.v1.models_pb2_grpc import StageServiceStub
from impasto_services.settings import MODEL_ROLES


@pytest.fixture(scope="module")
def behind_torchserve(small_painter, tmp_path_factory):
    with Running(
        tmp_path_factory.mktemp("logs"), "serve", "--backend", "torchserve", "--store", small_painter.folder.parent
    ) as running:
        yield running.ready()
        family = running.process.children(recursive=True)
    assert running.process.returncode == 0
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in family), 10)


def stage_1(running):
    (peer,) = running.peers("stage-1")
    return StageServiceStub(grpc.insecure_channel(peer.rpartition("=")[2]))


def test_torchserve_gives_the_embedded_painting_and_tags_alone_and_in_a_batch(behind_torchserve, studio):
    client, expected = impasto.connect(behind_torchserve.address), studio.paint("garden", seed=3, count=6, tags=True)
    (alone,) = client.paint("garden", seed=3, tags=True)
    with ThreadPoolExecutor(6) as pool:
        together = [each[0] for each in pool.map(lambda seed: client.paint("garden", seed=seed), range(3, 9))]
    for served, embedded in zip([alone, *together], [expected[0], *expected], strict=True):
        assert_same_up_to_rounding(served, embedded)
    assert client.tag(alone.png).to_json() == studio.tag(alone.png).to_json() == alone.tags.to_json()
    for role in MODEL_ROLES:
        assert behind_torchserve.metric(role, "impasto_model_seconds_count", backend="torchserve") > 0


def test_a_bad_request_gets_its_own_status_and_spares_its_batch(behind_torchserve, studio):
    stub, bundle = stage_1(behind_torchserve), studio.paint("sea")[0].bundle
    calls = [
        stub.Advance.future(AdvanceRequest(bundle=bundle, items=[Canvas(condition=bytes(4 * size))]))
        for size in (704, 704, 2, 704)
    ]
    assert [call.code().name for call in calls] == ["OK", "OK", "INVALID_ARGUMENT", "OK"]


def test_a_bundle_from_the_store_is_archived_and_loaded_on_demand(behind_torchserve, small_painter):
    reply = stage_1(behind_torchserve).Advance(
        AdvanceRequest(bundle=small_painter.id, items=[Canvas(condition=bytes(4 * 464))])
    )
    assert reply.items[0].pixels.width == 64


def test_a_request_over_torchserves_default_size_limit_passes(behind_torchserve, studio):
    strip = studio.paint("sea")[0].image.resize((4096, 448))
    assert [len(tags.emotions) for tags in impasto.connect(behind_torchserve.address).tag([strip] * 2)] == [11, 11]


def test_torchserve_listens_on_loopback_only_and_demands_its_token(behind_torchserve):
    (jvm,) = behind_torchserve.child("stage-2").children()
    addresses = [each.laddr for each in jvm.net_connections("tcp") if each.status == "LISTEN"]
    assert {address.ip for address in addresses} <= {"127.0.0.1", "::ffff:127.0.0.1"}
    settings = dict(line.split("=") for line in Path(jvm.cwd(), "config.properties").read_text().splitlines())
    with pytest.raises(HTTPError) as raised:
        urlopen(f"{settings['management_address']}/models")
    assert b"Token Authorization failed" in raised.value.read()


@pytest.mark.parametrize("victim", ["worker", "jvm"])
def test_it_recovers_by_itself_from_a_kill(behind_torchserve, victim):
    (jvm,) = behind_torchserve.child("stage-2").children()
    (jvm if victim == "jvm" else jvm.children()[0]).kill()
    client = impasto.connect(behind_torchserve.address)

    def paints():
        try:
            return client.paint("sea")
        except impasto.UnavailableError:
            return None

    wait_until(paints)


def test_archive_makes_a_mar_for_each_service(tmp_path):
    output = subprocess.check_output([sys.executable, "-m", "impasto_cli", "archive", "-o", tmp_path], text=True)
    for role, path in zip(MODEL_ROLES, output.splitlines(), strict=True):
        with zipfile.ZipFile(path) as archive:
            bundle, model = (json.loads(archive.read(name)) for name in ("manifest.json", "MAR-INF/MANIFEST.json"))
            assert model["model"]["modelName"] == f"{role}-{bundle['id']}"
            assert {"handler.py", *bundle["files"]} <= set(archive.namelist())
