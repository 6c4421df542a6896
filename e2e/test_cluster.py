"""From install to a trained, served and monitored bundle. The tests run in order, on one release."""

import base64
import json
import os
import secrets
import subprocess
import sys
import time

import pytest
import yaml

import impasto
from cluster import NAMESPACE, REGISTRY, ROOT, apply, forwarded, helm, kubectl, pods_of, query, run_pod, settled
from deployment import wait_until
from generated import SMALL
from impasto_services.settings import MODEL_ROLES
from impasto_training.recipes import merged

TRAIN = [sys.executable, "-m", "impasto_cli", "train", "painter", "/data/shapes", "-o", "/data/mine"]


def api_key():
    return base64.b64decode(kubectl("get", "secret", "art-key", "-o", "jsonpath={.data.key}")).decode()


def test_install_and_paint_with_tags_through_torchserve(release, prometheus):
    assert "Succeeded" in helm("test", "art")
    with forwarded("art-orchestrator", 50051) as address:
        (painting,) = impasto.connect(address, api_key=api_key()).paint("sea boats sunset", tags=True)
        with pytest.raises(impasto.AccessError):
            impasto.connect(address, api_key="wrong").paint("sea")
    assert (painting.size, len(painting.tags.emotions)) == (256, 11)
    behind_torchserve = 'impasto_model_seconds_count{backend="torchserve"} > 0'
    wait_until(lambda: {labels["service"] for labels, _ in query(behind_torchserve)} == set(MODEL_ROLES), pause=2)


def test_two_ray_workers_train_a_bundle_on_the_cluster(prometheus, tmp_path):
    token, recipe = secrets.token_hex(16), tmp_path / "recipe.yaml"
    kubectl("create", "secret", "generic", "ray", f"--from-literal=RAY_AUTH_TOKEN={token}")
    apply((ROOT / "k8s/ray.yaml").read_text())
    run_pod("shapes", (ROOT / "tests/generated.py").read_text() + "\nmake_collection(Path('/data/shapes'), 24)")
    kubectl("rollout", "status", "deployment/ray", "--timeout=5m")
    recipe.write_text(yaml.safe_dump(merged(SMALL, {"schedule": {"batch": 2, "reviews": [0.1]}})))
    with forwarded("ray", 8265) as address:
        options = ["--recipe", recipe, "--minutes", "0.8", "--workers", "2", "--address", f"http://{address}"]
        result = subprocess.run(
            [*TRAIN, *options], env=os.environ | {"RAY_AUTH_TOKEN": token}, capture_output=True, text=True
        )
    assert result.returncode == 0, result.stderr
    assert "made the painter" in result.stderr
    assert "worker 2 of 2 has started" in result.stderr
    kubectl("delete", "deployment/ray")


def test_no_request_is_lost_or_mixed_through_deletion_restart_upgrade_and_rollback(release, prometheus):
    key = api_key()
    run_pod("load", (ROOT / "e2e/load.py").read_text())
    kubectl("wait", "pod/load", "--for=condition=Ready", "--timeout=2m")
    time.sleep(20)
    shares = [calls for _, calls in query('impasto_requests_total{service="stage-2", code="OK"}')]
    assert len(shares) == 2
    assert min(shares) > 0.35 * sum(shares)

    kubectl("delete", "pod", pods_of("stage-2")[0], "--wait=false")
    kubectl("rollout", "restart", "deployment/art-stage-1", "deployment/art-orchestrator")
    for role, replicas in (("stage-2", 2), ("stage-1", 1), ("orchestrator", 1)):
        settled(role, replicas)
    helm("upgrade", "art", ROOT / "charts/impasto", "--reuse-values", "--set", "painter=mine")
    settled("orchestrator")
    assert api_key() == key
    helm("rollback", "art")
    settled("orchestrator")

    kubectl("exec", "load", "--", "touch", "/tmp/stop")
    kubectl("wait", "pod/load", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=2m")
    print(outcome := json.loads(kubectl("logs", "load")))
    assert outcome["errors"] == []
    assert len(outcome["served"]) == 2
    assert min(outcome["served"].values()) > 20


def test_prometheus_scrapes_every_service_and_every_panel_has_data(release, prometheus):
    assert {labels["service"] for labels, _ in query("impasto_capacity")} == {*MODEL_ROLES, "orchestrator", "gateway"}
    dashboards = json.loads(kubectl("get", "configmap", "art-dashboards", "-o", "jsonpath={.data}"))
    panels = [panel for dashboard in dashboards.values() for panel in json.loads(dashboard)["panels"]]
    empty = [panel["title"] for panel in panels if not query(panel["targets"][0]["expr"])]
    assert len(panels) > 15
    assert [title for title in empty if "GPU" not in title] == []


def test_the_rayjob_is_valid_and_the_cli_submits_and_follows_one(tmp_path):
    if folder := os.environ.get("E2E_KUBERAY_CRDS"):
        kubectl("apply", "--server-side", "-f", folder)
        wait_until(lambda: "rayjobs" in kubectl("api-resources", "--api-group=ray.io"), pause=1)
    chart = [
        ROOT / "charts/impasto-training",
        "--set",
        f"image.repository={REGISTRY}/impasto-training,storage.existingClaim=impasto-data",
    ]
    rendered = helm("template", "valid", *chart, "--set", "arguments={painter,/data/shapes,-o,/data/other}")
    assert "rayjob.ray.io/valid-1 created" in kubectl("apply", "--dry-run=server", "-f", "-", stdin=rendered)
    with pytest.raises(subprocess.CalledProcessError):
        kubectl("apply", "--dry-run=server", "-f", "-", stdin=rendered.replace("backoffLimit", "backofLimit"))

    helm("install", "training", *chart)
    config = yaml.safe_load(kubectl("config", "view", "--raw", "--minify", "--flatten"))
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    environment = os.environ | {"KUBECONFIG": str(tmp_path / "config")}
    with subprocess.Popen(
        [*TRAIN, "--kubernetes", "--workers", "3"], env=environment, stderr=subprocess.PIPE, text=True
    ) as submitter:
        wait_until(lambda: kubectl("get", "rayjobs", "-o", "name") or submitter.poll() is not None, pause=1)
        (job,) = json.loads(kubectl("get", "rayjobs", "-o", "json"))["items"]
        assert job["spec"]["rayClusterSpec"]["workerGroupSpecs"][0]["replicas"] == 3
        # No operator is needed: the test reports the outcome in its place.
        status = {"status": {"jobDeploymentStatus": "Failed", "jobStatus": "FAILED", "message": "as reported"}}
        kubectl(
            "patch", "rayjob", job["metadata"]["name"], "--subresource=status", "--type=merge", "-p", json.dumps(status)
        )
        assert "failed: as reported" in submitter.communicate(timeout=60)[1]
