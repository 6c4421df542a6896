import base64
import io
import json
import os

import httpx2
import openai
import pytest
from PIL import Image

from deployment import Running


@pytest.fixture
def http(served):
    with httpx2.Client(base_url=served.url, timeout=60, trust_env=False) as client:
        yield client


def images(url, key="unused"):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0).images


@pytest.mark.parametrize(
    "options", [{}, {"size": "auto", "model": "gpt-image-1"}, {"size": "256x256", "response_format": "b64_json"}]
)
def test_the_openai_package_generates_pictures(served, options):
    reply = images(served.url).generate(prompt="A stormy evening at sea", n=2, **options)
    assert [Image.open(io.BytesIO(base64.b64decode(each.b64_json))).size for each in reply.data] == [(256, 256)] * 2
    assert reply.data[0].revised_prompt == "stormy, evening, sea"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": "1024x1024"}, "size.*1024x1024"),
        ({"response_format": "url"}, "response_format.*url"),
        ({"n": 65}, "limit of 64"),
        ({"prompt": "xyzzy"}, "Try:"),
    ],
)
def test_the_openai_package_gets_its_own_kind_of_error(served, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as raised:
        images(served.url).generate(**{"prompt": "sea"} | options)
    assert raised.value.type == "invalid_request_error"


def test_the_gateway_has_the_same_keys_and_metrics(served, tmp_path):
    options = ["--peer", f"orchestrator={served.address}", "--drain-seconds", 0]
    with Running(
        tmp_path, "service", "gateway", *options, environment=os.environ | {"IMPASTO_API_KEY": "right"}
    ) as gateway:
        url = f"http://{gateway.ready().address}"
        with pytest.raises(openai.AuthenticationError, match="key is wrong"):
            images(url, "wrong").generate(prompt="sea")
        assert len(images(url, "right").generate(prompt="sea").data) == 1
        assert gateway.metric("gateway", "impasto_requests_total", code="UNAUTHENTICATED") == 1


def test_uploads_are_tagged_and_bad_ones_named(http, painted, studio):
    picture = (painted / "sea.png").read_bytes()
    good, bad = http.post("/v1/tags", files=[("file", ("sea.png", picture)), ("file", ("bad.png", b"junk"))]).json()[
        "data"
    ]
    assert good == {"path": "sea.png"} | studio.tag(picture).to_json()
    assert "not a JPEG" in bad["error"]
    for content, cause in ((b"junk", "not a JPEG"), (bytes(33 * 2**20), "32 MiB")):
        reply = http.post("/v1/tags", files={"file": ("a.png", content)})
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (400, True)


def test_the_stream_sharpens_and_then_tags(http):
    steps = [json.loads(line) for line in http.post("/v1/paintings", json={"prompt": "sea", "tags": True}).iter_lines()]
    assert [(step["size"], bool(step["tags"])) for step in steps] == [
        (64, False),
        (128, False),
        (256, False),
        (256, True),
    ]


def test_no_path_outside_the_collection_can_be_read(http, collection):
    assert http.get("/v1/thumbnail", params={"id": "sea.png"}).headers["content-type"] == "image/jpeg"
    for name in ("../secret.png", "%2E%2E/secret.png", str(collection.parent / "secret.png"), ".impasto-index.sqlite"):
        assert http.get("/v1/thumbnail", params={"id": name}).status_code == 400
        assert http.get("/v1/search", params={"like": name}).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Host": "other.test"},
        {"Host": "[x"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_origin_or_a_rebound_name_is_refused(http, headers):
    assert http.post("/v1/images/generations", json={"prompt": "sea"}, headers=headers).status_code == 403
    assert http.get("/v1/collection", headers=headers).status_code == 403
