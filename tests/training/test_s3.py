import shutil
import subprocess
from contextlib import suppress

import fsspec
import pytest

from deployment import wait_until
from generated import job_for, make_collection
from impasto import BundleError, InputError
from impasto.files import cache_folder
from impasto_services.settings import Settings, free_ports
from impasto_services.store import Store
from impasto_training.train import learn, train

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")


@pytest.fixture
def s3(tmp_path, monkeypatch):
    parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip([*parts, "s3.port.iceberg"], free_ports(9), strict=True))
    options = [
        "-dir=.",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-master.raftHashicorp",
        "-volume.max=99",
        "-s3",
    ]
    variables = {
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }
    for name, value in (variables | {"ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("WEED_MASTER_VOLUME_GROWTH_COPY_1", "1")  # uploads would stall while it made six more volumes
    system = fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)

    def has_bucket():
        with suppress(Exception):
            system.mkdirs("art", exist_ok=True)
            return system.pipe_file("art/ready", b"yes") or True

    (tmp_path / "weed").mkdir()
    command = ["weed", "server", *options, *(f"-{name}={port}" for name, port in ports.items())]
    with subprocess.Popen(command, cwd=tmp_path / "weed") as server:
        try:
            wait_until(has_bucket)
            yield system
        finally:
            server.kill()


def test_a_run_on_s3_resumes_on_another_machine_and_its_bundle_is_served(s3, tmp_path):
    def on_a_new_machine(name):
        with suppress(FileNotFoundError):
            shutil.rmtree(cache_folder() / "remote")
        return job_for("s3://art/shapes", name, {}, kind="tagger", steps=20)

    def learn_and_die(job):
        learn(job)
        raise KeyboardInterrupt

    # One at a time: a SeaweedFS that has just started can fail uploads that arrive together.
    s3.put(str(make_collection(tmp_path / "shapes", 12)), "art/shapes", recursive=True, batch_size=1)
    with pytest.raises(KeyboardInterrupt):
        train(on_a_new_machine("s3://art/bundles/mine"), learn_and_die)
    bundle = train(on_a_new_machine("s3://art/bundles/mine"), lambda job: None)  # all the learning is in the checkpoint
    with pytest.raises(InputError, match="already exists"):
        train(on_a_new_machine("s3://art/bundles/mine"))

    store = Store(Settings(role="tagger", port=1, store="s3://art/bundles", tagger="mine"))
    assert store.identify("tagger") == store.open("tagger", bundle.id).id == bundle.id
    s3.pipe_file("art/bundles/mine/weights.safetensors", b"damaged")
    with pytest.raises(BundleError, match="checksum"):
        store.open("tagger", bundle.id)
