import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import impasto
from deployment import Running, wait_until
from generated import assert_same_up_to_rounding, shape
from impasto.images import encoded
from impasto.painting import Order
from impasto.v1.orchestrator_pb2 import EmbedRequest, PaintRequest, TagRequest
from impasto.v1.orchestrator_pb2_grpc import OrchestratorServiceStub
from impasto_services.settings import MODEL_ROLES


@pytest.fixture
def stub(served):
    with grpc.insecure_channel(served.address) as channel:
        yield OrchestratorServiceStub(channel)


def test_served_and_embedded_runs_agree_alone_and_in_a_batch(client, studio):
    def paint(seed):
        return client.paint("sea, boats, sunsett", seed=seed, tags=seed == 3, stages=True)[0]

    expected = studio.paint("sea, boats, sunsett", seed=3, count=8, tags=True)
    with ThreadPoolExecutor(8) as pool:
        alone, together = paint(3), list(pool.map(paint, range(3, 11)))
    for served, embedded in zip([alone, *together], [expected[0], *expected], strict=True):
        assert_same_up_to_rounding(served, embedded)
    assert (alone.words, alone.bundle, [stage.size for stage in alone.stages]) == (
        expected[0].words,
        expected[0].bundle,
        [64, 128],
    )
    assert alone.tags.themes[0].label == expected[0].tags.themes[0].label
    assert alone.tags.themes[0].score == pytest.approx(expected[0].tags.themes[0].score, abs=0.03)


def test_tags_words_and_embeddings_are_the_same_through_a_server(client, studio):
    scan, options = shape("red", 0).resize((3000, 2000)), {"labels": ["a red circle"], "threshold": 0}
    assert client.tag(scan, **options).to_json() == studio.tag(scan, **options).to_json()
    assert np.allclose(client.embed(["a boat", scan]), studio.embed(["a boat", scan]), atol=1e-5)
    assert (client.words("puppy xyzzy"), client.vocabulary()) == (studio.words("puppy xyzzy"), studio.vocabulary())


def test_the_stream_sends_each_size_and_then_the_tags(client):
    steps = list(client.stream(Order(("garden",), seed=1, tags=True)))
    assert [(step.png and step.image.width, bool(step.tags)) for step in steps] == [
        (64, False),
        (128, False),
        (256, False),
        (b"", True),
    ]


def test_paint_tags_by_default_and_one_bad_upload_among_many_gets_its_own_error(stub):
    (painting,) = stub.Paint(PaintRequest(keywords=["sea"])).paintings
    bad, good = stub.Tag(TagRequest(pictures=[b"junk", painting.png])).results
    assert "not a JPEG" in bad.error
    assert good.tags == painting.tags
    assert len(painting.tags.emotions) == 11


def huge_bmp():
    small = encoded(shape("red", 0), "BMP")
    return small[:18] + (20_000).to_bytes(4, "little") * 2 + small[26:]


@pytest.mark.parametrize(
    ("method", "request_", "cause"),
    [
        ("Paint", lambda: PaintRequest(keywords=[f"w{n}" for n in range(65)]), "65 keywords is over the limit of 64"),
        ("Paint", lambda: PaintRequest(keywords=["a" * 2001]), "characters in a prompt is over the limit of 2,000"),
        ("Paint", lambda: PaintRequest(keywords=["sea"], count=65), "paintings a request is over the limit of 64"),
        ("Paint", lambda: PaintRequest(keywords=["xyzzy"]), "no word near xyzzy. Try:"),
        ("Paint", lambda: PaintRequest(keywords=["\U00020000" * 1900]), ". Try:"),
        ("Tag", lambda: TagRequest(pictures=[bytes(32 * 2**20 + 1)]), "limit of 32 MiB"),
        ("Tag", lambda: TagRequest(pictures=[huge_bmp()]), "limit of 250 megapixels"),
        ("Tag", lambda: TagRequest(pictures=[encoded(shape("red", 0), "JPEG")[:700]]), "damaged picture"),
        ("Tag", TagRequest, "no pictures"),
        ("Embed", lambda: EmbedRequest(texts=["a" * 2001]), "limit of 2,000"),
    ],
)
def test_bad_input_is_an_invalid_argument_with_its_cause(stub, method, request_, cause):
    with pytest.raises(grpc.RpcError) as raised:
        getattr(stub, method)(request_())
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in raised.value.details()


def test_one_request_id_runs_through_the_logs_of_all_six(served, stub):
    stub.Paint(PaintRequest(keywords=["sea"]), metadata=[("x-request-id", "trace-me")])
    wait_until(
        lambda: (
            {each["service"] for each in served.entries() if each.get("request_id") == "trace-me"}
            == {"orchestrator", *MODEL_ROLES}
        )
    )


def test_metrics_count_what_was_served(served, client):
    ignored = served.metric("orchestrator", "impasto_keywords_total", how="ignored")
    (painting,) = client.paint("sea xyzzy", tags=True)
    assert served.metric("orchestrator", "impasto_keywords_total", how="ignored") == ignored + 1
    assert served.metric("orchestrator", "impasto_emotions_served_total", emotion=painting.tags.emotions[0].label) >= 1
    assert served.metric("stage-3", "impasto_bundle", id=painting.bundle) == 1
    for role in MODEL_ROLES:
        assert (
            served.metric(role, "impasto_requests_total", code="OK")
            >= served.metric(role, "impasto_batch_size_count")
            >= 1
        )
        assert served.metric(role, "impasto_request_seconds_sum") > 0


def test_reflection_lists_the_service(served):
    with grpc.insecure_channel(served.address) as channel:
        assert "impasto.v1.OrchestratorService" in ProtoReflectionDescriptorDatabase(channel).get_services()


def test_keys_and_tls(served, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    options = ["--tls-cert", certificate, "--tls-key", key, "--drain-seconds", 0, *served.peers(*MODEL_ROLES)]
    with Running(
        tmp_path, "service", "orchestrator", *options, environment=os.environ | {"IMPASTO_API_KEY": "old,new"}
    ) as guarded:
        address = guarded.ready().address
        for api_key in ("old", "new"):
            assert impasto.connect(address, api_key=api_key, ca=certificate).paint("sea")[0].size == 256
        for api_key, cause in (("wrong", "key is wrong"), (None, "key is needed")):
            with pytest.raises(impasto.AccessError, match=cause):
                impasto.connect(address, api_key=api_key, ca=certificate).paint("sea")
        with pytest.raises(impasto.UnavailableError):
            impasto.connect(address, api_key="new").paint("sea")
        secure = grpc.secure_channel(address, grpc.ssl_channel_credentials(certificate.read_bytes()))
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(secure).get_services()


def test_a_server_refuses_an_open_address_without_a_key_and_a_port_in_use(served):
    for options, cause in ((["--host", "0.0.0.0"], "needs an API key"), (["--port", str(served.port)], "port in use")):
        result = subprocess.run(
            [sys.executable, "-m", "impasto_cli", "service", "stage-1", *options], capture_output=True, text=True
        )
        assert result.returncode == 1
        assert cause in result.stderr
