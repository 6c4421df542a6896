"""Submits training as a KubeRay RayJob, made from the pattern that the impasto-training chart installs."""

import json
import logging
import shlex
import time
from collections.abc import Sequence

from kubernetes import client, config
from urllib3.exceptions import HTTPError

from impasto.errors import ImpastoError, InputError, UnavailableError

RAY_JOBS = {"group": "ray.io", "version": "v1", "plural": "rayjobs"}
POLL_SECONDS = 2

log = logging.getLogger(__name__)


def submit_to_kubernetes(command: Sequence[str], workers: int | None) -> None:
    """In the current context's namespace. Returns when the job has succeeded; Ctrl-C leaves it running."""
    try:
        config.load_kube_config()
        namespace = config.list_kube_config_contexts()[1]["context"].get("namespace", "default")
        name = _create(namespace, command, workers)
        log.info("created the RayJob %s in %s", name, namespace)
        _follow(namespace, name)
    except (config.ConfigException, HTTPError) as error:
        raise UnavailableError(f"cannot reach Kubernetes: {error}") from None
    except client.ApiException as error:
        hint = ". Is KubeRay installed?" if error.status == 404 else f": {error.body}"
        raise UnavailableError(f"Kubernetes answered {error.reason}{hint}") from None


def _create(namespace: str, command: Sequence[str], workers: int | None) -> str:
    label = "app.kubernetes.io/name=impasto-training"
    patterns = client.CoreV1Api().list_namespaced_config_map(namespace, label_selector=label).items
    if len(patterns) != 1:
        raise InputError(
            f"the namespace {namespace} needs one release of the impasto-training chart, and has {len(patterns)}"
        )
    job = json.loads(patterns[0].data["rayjob.json"])
    (group,) = job["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    group["replicas"] = workers or group["replicas"]
    job["spec"]["entrypoint"] = shlex.join([*command, "--workers", str(group["replicas"])])
    job["metadata"] = {"generateName": "impasto-"}
    created = client.CustomObjectsApi().create_namespaced_custom_object(namespace=namespace, body=job, **RAY_JOBS)
    return created["metadata"]["name"]


def _follow(namespace: str, name: str) -> None:
    core, state, followed = client.CoreV1Api(), None, set[str]()
    while True:
        job = client.CustomObjectsApi().get_namespaced_custom_object(namespace=namespace, name=name, **RAY_JOBS)
        status = job.get("status", {})
        if state != (state := status.get("jobDeploymentStatus") or "waiting for the operator"):
            log.info("%s: %s", name, state)
        # The operator's submitter pod relays the job's output.
        for pod in core.list_namespaced_pod(namespace, label_selector=f"job-name={name}").items:
            if pod.status.phase != "Pending" and pod.metadata.uid not in followed:
                followed.add(pod.metadata.uid)
                for line in core.read_namespaced_pod_log(
                    pod.metadata.name, namespace, follow=True, _preload_content=False
                ):
                    log.info("%s", line.decode(errors="replace").rstrip())
        if state in ("Complete", "Failed", "ValidationFailed"):
            if status.get("jobStatus") == "SUCCEEDED":
                return
            raise ImpastoError(f"the RayJob {name} failed: {status.get('message', state)}")
        time.sleep(POLL_SECONDS)
