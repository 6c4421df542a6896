"""kubectl and helm, in the tests' own namespace."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from deployment import wait_until
from impasto_services.settings import free_ports

ROOT, NAMESPACE, REGISTRY = Path(__file__).parents[1], "impasto-e2e", os.environ.get("E2E_REGISTRY", "localhost")


def kubectl(*arguments, stdin=None):
    return subprocess.check_output(["kubectl", "-n", NAMESPACE, *map(str, arguments)], input=stdin, text=True)


def helm(*arguments):
    return subprocess.check_output(["helm", "-n", NAMESPACE, *map(str, arguments)], text=True)


def apply(manifest):
    kubectl("apply", "-f", "-", stdin=manifest.replace("localhost/impasto", f"{REGISTRY}/impasto"))


def run_pod(name, program, user=1000):
    """Starts Python in the serving image, with the API key and with the claim at /data."""
    container = {
        "name": name,
        "image": "localhost/impasto:0.1.0",
        "command": ["python", "-c", program],
        "env": [
            {
                "name": "IMPASTO_API_KEY",
                "valueFrom": {"secretKeyRef": {"name": "art-key", "key": "key", "optional": True}},
            }
        ],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    if user:
        container["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    pod = {
        "restartPolicy": "Never",
        "securityContext": {
            "runAsUser": user,
            "runAsNonRoot": bool(user),
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "impasto-data"}}],
    }
    apply(json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod}))


def pods_of(role):
    return kubectl(
        "get", "pods", "-l", f"app.kubernetes.io/component={role}", "-o", "jsonpath={.items[*].metadata.name}"
    ).split()


def settled(role, replicas=1):
    """Waits until the new pods are ready and the old ones have gone."""
    kubectl("rollout", "status", f"deployment/art-{role}", "--timeout=5m")
    wait_until(lambda: len(pods_of(role)) == replicas, 180, pause=2)


def query(expression):
    path = (
        f"/api/v1/namespaces/{NAMESPACE}/services/prometheus:9090/proxy/api/v1/query?{urlencode({'query': expression})}"
    )
    results = json.loads(kubectl("get", "--raw", path))["data"]["result"]
    return [(each["metric"], float(each["value"][1])) for each in results if each["value"][1] != "NaN"]


@contextmanager
def forwarded(service, port):
    (local,) = free_ports(1)

    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", local)) == 0

    with subprocess.Popen(
        ["kubectl", "-n", NAMESPACE, "port-forward", f"service/{service}", f"{local}:{port}"]
    ) as forward:
        try:
            wait_until(is_open)
            yield f"127.0.0.1:{local}"
        finally:
            forward.terminate()
