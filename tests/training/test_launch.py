import subprocess
import sys
import time

import psutil
import pytest
import yaml

from deployment import ISOLATED
from generated import SMALL
from impasto.bundle import Bundle
from impasto_training.recipes import merged


@pytest.mark.usefixtures("small_painter")  # it downloads the pretrained models, which the isolated run cannot
def test_two_ray_workers_stay_identical_and_survive_one_being_killed(shapes, tmp_path):
    """The loop compares the workers' weights at every checkpoint, and fails if they differ."""
    recipe = merged(SMALL, {"schedule": {"steps": 8, "batch": 2, "checkpoint_seconds": 0}})
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    command = [sys.executable, "-m", "impasto_cli", "train", "painter", shapes, "-o", "made", "--recipe", "recipe.yaml"]
    with (tmp_path / "log").open("w") as log:
        run = psutil.Popen([*ISOLATED, *command, "--workers", "2"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=log)
    try:
        while len(list(tmp_path.glob("made.run/samples/*"))) < 3:
            assert run.poll() is None, (tmp_path / "log").read_text()
            time.sleep(0.05)
        family = [each for each in run.children(recursive=True) if each.status() != psutil.STATUS_ZOMBIE]
        listening = {port.laddr.ip for each in family for port in each.net_connections() if port.status == "LISTEN"}
        workers = [each for each in family if "RayTrainWorker" in " ".join(each.cmdline())]
        assert len(workers) == 2
        workers[1].kill()
        output, _ = run.communicate(timeout=240)
    finally:
        for each in [*run.children(recursive=True), run] if run.poll() is None else ():
            each.kill()
    assert (run.returncode, output) == (0, b"made\n"), (tmp_path / "log").read_text()
    assert "resuming from step" in (tmp_path / "log").read_text()
    assert Bundle.open("painter", tmp_path / "made").manifest.trained_on[0].images_seen == 8 * 2 * 2
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not psutil.wait_procs(family, timeout=10)[1]


def test_a_private_ray_still_finds_what_the_user_keeps_at_home(tmp_path):
    (home := tmp_path / "home/.aws").mkdir(parents=True)
    (home / "credentials").write_text("[default]\naws_access_key_id = mine\naws_secret_access_key = secret\n")
    script = (
        "import pathlib, botocore.session, impasto_training.launch as launch; launch.keep_private(pathlib.Path.cwd());"
        "print(botocore.session.Session().get_credentials().access_key)"
    )
    environment = {"HOME": str(home.parent), "AWS_EC2_METADATA_DISABLED": "true"}
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment) == b"mine\n"
