"""A namespace on the current kube context, which must be able to get the images that `make images` builds.

E2E_REGISTRY       where those images are (localhost)
E2E_PROMETHEUS     an image to use in place of prom/prometheus
E2E_STORAGE        a manifest to use in place of k8s/storage.yaml, on a cluster of several nodes
E2E_KUBERAY_CRDS   a folder with KubeRay's CRDs, on a cluster that lacks them
E2E_LINGER         the chart's lingerSeconds, which must suit the cluster's DNS cache
E2E_KEEP           set to leave the namespace in place afterwards
"""

import os
import secrets

import pytest

from cluster import NAMESPACE, REGISTRY, ROOT, apply, helm, kubectl, run_pod


@pytest.fixture(scope="session", autouse=True)
def namespace():
    storage = (ROOT / os.environ.get("E2E_STORAGE", "k8s/storage.yaml")).read_text()
    storage = storage.replace("/var/tmp/impasto-data", f"/var/tmp/impasto-{secrets.token_hex(4)}")
    kubectl("create", "namespace", NAMESPACE)
    try:
        apply(storage)
        run_pod("permissions", "import os; os.chown('/data', 1000, 1000)", user=0)
        kubectl("wait", "pod/permissions", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=120s")
        kubectl("delete", "pod/permissions")
        kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        yield
    finally:
        if not os.environ.get("E2E_KEEP"):
            kubectl("delete", "namespace", NAMESPACE, "--wait=false")
            kubectl("delete", "-f", "-", "--wait=false", "--ignore-not-found", stdin=storage)


@pytest.fixture(scope="session")
def release():
    values = f"image.repository={REGISTRY}/impasto,store.existingClaim=impasto-data,services.stage-2.replicas=2"
    linger = os.environ.get("E2E_LINGER", 45)
    helm(
        "install",
        "art",
        ROOT / "charts/impasto",
        "--set",
        f"{values},lingerSeconds={linger}",
        "--wait",
        "--timeout=10m",
    )


@pytest.fixture(scope="session")
def prometheus():
    manifest = (ROOT / "k8s/prometheus.yaml").read_text()
    kubectl("create", "configmap", "prometheus-rules", "--from-file", ROOT / "charts/impasto/files/alerts.yaml")
    apply(manifest.replace("prom/prometheus:v2.55.1", os.environ.get("E2E_PROMETHEUS", "prom/prometheus:v2.55.1")))
    kubectl("rollout", "status", "deployment/prometheus", "--timeout=3m")
