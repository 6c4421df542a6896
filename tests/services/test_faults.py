import socket
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
import psutil
import pytest

import impasto
from deployment import Running, steady_load, wait_until
from generated import assert_same_up_to_rounding
from impasto.v1.models_pb2_grpc import StageServiceStub, add_StageServiceServicer_to_server
from impasto.v1.orchestrator_pb2 import PaintRequest
from impasto.v1.orchestrator_pb2_grpc import OrchestratorServiceStub
from impasto_services.settings import MODEL_ROLES


def orchestrator(folder, *options):
    return Running(folder, "service", "orchestrator", "--drain-seconds", 0.3, *options)


def test_killing_one_of_two_replicas_under_load_loses_no_request(served, tmp_path):
    with (
        Running(tmp_path, "service", "stage-2") as first,
        Running(tmp_path, "service", "stage-2", "--drain-seconds", 0) as second,
    ):
        replicas = f"--peer=stage-2={first.ready().address},{second.ready().address}"
        with (
            orchestrator(tmp_path, *served.peers(*MODEL_ROLES), replicas) as front,
            steady_load(impasto.connect(front.ready().address)) as load,
        ):
            assert min(each.metric("stage-2", "impasto_requests_total") for each in (first, second)) >= 4
            for each in (first, second):
                assert each.is_healthy()
            first.process.suspend()  # so that it dies with calls in flight
            time.sleep(0.3)
            first.process.kill()
    assert load.errors == []


def test_switching_bundles_under_load_loses_no_request_and_mixes_no_painting(served, small_painter, studio, tmp_path):
    peers = list(served.peers(*MODEL_ROLES))
    with orchestrator(tmp_path, *peers) as old:
        old.ready()
        with (
            orchestrator(tmp_path, *peers, "--store", small_painter.folder.parent, "--painter", "small") as new,
            steady_load(impasto.connect(f"{old.address},{new.address}")) as load,
        ):
            new.ready()
            load.goes_on()
            old.process.terminate()
            assert old.process.wait(30) == 0
    assert load.errors == []
    expected = {
        (each.bundle, each.seed): each
        for one in (studio, impasto.load(small_painter.folder))
        for each in one.paint("blue", seed=0, count=4)
    }
    assert len({painting.bundle for painting in load.paintings}) == 2
    assert load.paintings[-1].bundle == small_painter.id
    for painting in load.paintings:
        assert_same_up_to_rounding(painting, expected[painting.bundle, painting.seed])


def test_an_orchestrator_is_not_ready_until_it_has_painted(served, small_painter, tmp_path):
    with Running(tmp_path, "service", "stage-3", "--drain-seconds", 0) as storeless:
        peers = [*served.peers(*MODEL_ROLES), f"--peer=stage-3={storeless.ready().address}"]
        with orchestrator(tmp_path, *peers, "--painter", small_painter.folder) as front:
            wait_until(lambda: f"not ready: there is no painter '{small_painter.id}'" in front.log.read_text())
            assert not front.is_healthy()


def test_a_deadline_is_passed_down_the_chain(served, tmp_path):
    (peer,) = served.peers("stage-3")
    stage, seconds_left = StageServiceStub(grpc.insecure_channel(peer.rpartition("=")[2])), {}

    def advance(request, context):
        seconds_left[dict(context.invocation_metadata())["x-request-id"]] = context.time_remaining()
        return stage.Advance(request)

    relay = grpc.server(ThreadPoolExecutor(2))
    add_StageServiceServicer_to_server(SimpleNamespace(Advance=advance), relay)
    peers = [*served.peers(*MODEL_ROLES), f"--peer=stage-3=127.0.0.1:{relay.add_insecure_port('127.0.0.1:0')}"]
    relay.start()
    with orchestrator(tmp_path, *peers) as front:
        stub = OrchestratorServiceStub(grpc.insecure_channel(front.ready().address))
        stub.Paint(PaintRequest(keywords=["sea"]), timeout=40, metadata=[("x-request-id", "hurried")])
    relay.stop(None)
    assert 20 < seconds_left["hurried"] < 41


def test_a_call_that_is_late_is_given_up_and_goes_no_further(served):
    stage, before = served.child("stage-1"), served.metric("stage-2", "impasto_batch_size_sum")
    stage.suspend()
    try:
        with pytest.raises(impasto.LateError):
            impasto.connect(served.address, timeout=0.5).paint("sea", count=8)
        wait_until(lambda: not served.metric("orchestrator", "impasto_requests_in_progress"))
    finally:
        stage.resume()
    impasto.connect(served.address).paint("sea")
    assert served.metric("stage-2", "impasto_batch_size_sum") - before < 8


def test_with_the_tagger_hung_or_dead_paintings_arrive_and_it_is_restarted(served, client):
    tagger = served.child("tagger")
    tagger.suspend()
    (late,) = impasto.connect(served.address, timeout=2).paint("sea", tags=True)
    tagger.kill()
    (without,) = client.paint("sea", tags=True)
    assert [(each.size, each.tags) for each in (late, without)] == [(256, None)] * 2
    assert "did not answer in time" in late.tags_missing
    assert "tagger service is not available" in without.tags_missing
    wait_until(lambda: client.paint("sea", tags=True)[0].tags)
    assert served.metric("tagger", "impasto_ready") == 1


def test_at_five_times_capacity_the_excess_is_refused_and_memory_stays_flat(served, tmp_path):
    with orchestrator(tmp_path, *served.peers(*MODEL_ROLES), "--capacity", 4) as front:
        client, stage = impasto.connect(front.ready().address), served.child("stage-1")

        def paint(_):
            try:
                return client.paint("sea")[0]
            except impasto.BusyError as error:
                return error

        with ThreadPoolExecutor(20) as pool:
            stage.suspend()  # the four that are admitted cannot finish, so refusals cannot have waited for them
            try:
                calls = [pool.submit(paint, number) for number in range(20)]
                wait_until(lambda: sum(call.done() for call in calls) == 16)
            finally:
                stage.resume()
            assert sum("capacity of 4" in str(call.result()) for call in calls) == 16
            list(pool.map(paint, range(500)))
            before = front.process.memory_info().rss
            list(pool.map(paint, range(2000)))
        assert front.process.memory_info().rss < before + 15 * 2**20
        assert client.paint("sea")[0].size == 256


def test_a_killed_supervisor_leaves_no_process_behind(tmp_path):
    with Running(tmp_path, "serve") as running:
        wait_until(lambda: len(running.process.children()) == 6 and running.log.read_text())
        family = running.process.children(recursive=True)
        running.process.kill()
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in family))


def test_no_server_at_the_address_is_said_plainly():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(impasto.UnavailableError, match=f"no answer from {address}"):
            impasto.connect(address).paint("sea")
