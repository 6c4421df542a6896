import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from impasto_cli.main import app

CHARTS = Path(__file__).parents[2] / "charts"

pytestmark = pytest.mark.skipif(not shutil.which("helm"), reason="needs helm")


def render(chart, *options):
    text = subprocess.check_output(["helm", "template", "art", CHARTS / chart, *options], text=True)
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(text) if each}


def pods(rendered):
    return {name: each["spec"]["template"]["spec"] for (kind, name), each in rendered.items() if kind == "Deployment"}


@pytest.mark.parametrize(
    "options", [["impasto"], ["impasto", "-f", "impasto/values-production.yaml"], ["impasto-training"]]
)
def test_the_charts_lint(options):
    subprocess.run(["helm", "lint", "--strict", *options], cwd=CHARTS, check=True)


def test_every_pod_is_locked_down_and_its_arguments_are_ones_that_the_cli_takes():
    rendered = render(
        "impasto", "--set", "store.s3=s3://b/bundles,painter=mine,collection.existingClaim=art,defaults.capacity=9"
    )
    assert len(pods(rendered)) == 7
    for name, pod in pods(rendered).items():
        (container,) = pod["containers"]
        options = get_command(app).commands["service"].make_context("service", container["args"][1:]).params
        assert (f"art-{options['role']}", options["capacity"]) == (name, 9)
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert ("NetworkPolicy", name) in rendered
        assert rendered["Service", name]["spec"].get("clusterIP") == (None if name == "art-gateway" else "None")


def test_another_bundle_changes_only_the_orchestrator_and_another_backend_only_the_models():
    usual = pods(render("impasto"))

    def changed_by(value):
        return {name for name, pod in pods(render("impasto", "--set", value)).items() if pod != usual[name]}

    assert changed_by("painter=mine") == {"art-orchestrator"}
    assert changed_by("backend=local") == set(usual) - {"art-orchestrator", "art-gateway"}


def test_production_values_give_gpus_autoscalers_and_the_operators_objects():
    rendered = render(
        "impasto",
        "-f",
        CHARTS / "impasto/values-production.yaml",
        "--set",
        "ingress.enabled=true,ingress.host=art.test",
    )
    (tagger,), (stage,) = (pods(rendered)[name]["containers"] for name in ("art-tagger", "art-stage-1"))
    assert (tagger["resources"]["limits"]["nvidia.com/gpu.shared"], tagger["image"][-5:]) == (1, "-cuda")
    assert set(stage["resources"]["limits"]) == {"cpu", "memory"}
    assert "replicas" not in rendered["Deployment", "art-tagger"]["spec"]
    assert {"HorizontalPodAutoscaler", "ServiceMonitor", "PrometheusRule", "Ingress"} <= {kind for kind, _ in rendered}


def test_a_mistyped_value_is_refused():
    result = subprocess.run(
        ["helm", "template", CHARTS / "impasto", "--set", "services.stage1.replicas=2"], capture_output=True, text=True
    )
    assert "stage1" in result.stderr


def test_the_rayjobs_arguments_stay_text():
    arguments = ["painter", "/data/it's $mine; ls", "-o", "s3://b/c"]
    job = render("impasto-training", "--set-json", f"arguments={json.dumps(arguments)}")["RayJob", "art-1"]
    assert shlex.split(job["spec"]["entrypoint"]) == ["impasto", "train", *arguments, "--workers", "2"]


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_the_alerts_fire_and_every_dashboard_query_parses(tmp_path):
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts.yaml")], check=True)
    dashboards = map(json.loads, render("impasto")["ConfigMap", "art-dashboards"]["data"].values())
    rules = [
        {"record": "panel", "expr": panel["targets"][0]["expr"]} for each in dashboards for panel in each["panels"]
    ]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    assert f"{len(rules)} rules found" in subprocess.check_output(
        ["promtool", "check", "rules", "--lint=none", tmp_path / "rules.yaml"], text=True
    )
