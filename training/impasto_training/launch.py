"""Runs the training loop on Ray Train workers. No other module imports Ray."""

import asyncio
import logging
import os
import secrets
import shlex
import site
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from impasto.cores import core_count
from impasto.errors import ImpastoError, InputError, UnavailableError
from impasto.files import cache_folder
from impasto_training.devices import rank, worker_count
from impasto_training.job import Job
from impasto_training.loop import DivergedError
from impasto_training.train import learn

RESTARTS = 3

# Left to itself, Ray reports usage, looks for Grafana and listens on the machine's routable address.
PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}


log = logging.getLogger(__name__)


def learn_on_ray(job: Job, workers: int) -> None:
    """On the cluster that `RAY_ADDRESS` names, as inside a Ray job; otherwise on a private one."""
    with TemporaryDirectory(prefix="ray") as home:
        local = "RAY_ADDRESS" not in os.environ
        if local:
            keep_private(Path(home))
        import ray

        # The loop puts nothing in Ray's object store, and its own lines come back through a queue.
        private = {"num_cpus": workers, "include_dashboard": False, "object_store_memory": 2**27, "_temp_dir": home}
        options: dict[str, Any] = {"address": "local", **private} if local else {}
        try:
            with redirect_stdout(sys.stderr):
                ray.init(log_to_driver=False, **options)
                _fit(job, workers, meeting=Path(home) if local else None)
        finally:
            ray.shutdown()


def submit_to_ray(address: str, command: Sequence[str], workers: int) -> None:
    """Runs the command on a cluster, whose paths it must use, and relays its output. Ctrl-C leaves it running."""
    if not address.startswith(("http://", "https://")):
        raise InputError(f"--address takes the URL of Ray's Jobs API, such as http://localhost:8265, not {address!r}")
    os.environ["RAY_API_SERVER_ADDRESS"] = address  # Ray would prefer an address in the environment
    if "RAY_AUTH_TOKEN" in os.environ:
        os.environ["RAY_AUTH_MODE"] = "token"
    from ray.exceptions import RayError
    from ray.job_submission import JobStatus, JobSubmissionClient

    async def relay() -> None:
        async for lines in cluster.tail_job_logs(name):
            log.info("%s", lines.rstrip())

    try:
        cluster = JobSubmissionClient(address)
        name = cluster.submit_job(entrypoint=shlex.join([*command, "--workers", str(workers)]))
        log.info("submitted the job %s", name)
        asyncio.run(relay())
        while not (info := cluster.get_job_info(name)).status.is_terminal():
            time.sleep(2)
    except (OSError, RuntimeError, RayError) as error:
        raise UnavailableError(f"cannot use Ray at {address} (is RAY_AUTH_TOKEN set?): {error}") from None
    if info.status != JobStatus.SUCCEEDED:
        raise ImpastoError(f"the job {name} ended as {info.status}")


def keep_private(home: Path) -> None:
    """Without a bootstrap file in its home, Ray probes the cloud providers' metadata addresses."""
    from huggingface_hub.constants import HF_HOME

    (home / "ray_bootstrap_config.yaml").write_text("{}")
    in_real_home: dict[str, str | Path] = {
        "HF_HOME": HF_HOME,
        "IMPASTO_CACHE": cache_folder(),
        "PYTHONUSERBASE": site.getuserbase(),
        "AWS_CONFIG_FILE": Path.home() / ".aws/config",
        "AWS_SHARED_CREDENTIALS_FILE": Path.home() / ".aws/credentials",
    }
    for name, place in in_real_home.items():
        os.environ[name] = os.path.expanduser(os.environ.get(name) or place)  # noqa: PTH111
    loopback = socket.if_indextoname(1)
    os.environ.update(PRIVATE, HOME=str(home), RAY_AUTH_TOKEN=secrets.token_hex(32), GLOO_SOCKET_IFNAME=loopback)


def _fit(job: Job, workers: int, meeting: Path | None) -> None:
    import ray
    from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
    from ray.train.torch import TorchTrainer
    from ray.util.queue import Queue

    resources, lines = ray.cluster_resources(), Queue(actor_options={"num_cpus": 0})
    if meeting and 0 < resources.get("GPU", 0) < workers:
        raise InputError(f"each worker takes a GPU, and this machine has {resources['GPU']:.0f}")
    threads = max(1, int((core_count() if meeting else resources.get("CPU", 0)) // workers))
    trainer = TorchTrainer(
        lambda: _work(job, threads, lines),
        torch_config=_meet_in(meeting) if meeting else None,
        scaling_config=ScalingConfig(num_workers=workers, use_gpu="GPU" in resources),
        # The loop keeps its own checkpoints, so a restarted worker goes on from the newest.
        run_config=RunConfig(secrets.token_hex(4), *_shared_place(job), failure_config=FailureConfig(RESTARTS)),
    )
    relay = QueueListener(lines, sink := _Relay())
    relay.start()
    try:
        trainer.fit()
    except TrainingFailedError as error:
        raise ImpastoError(f"training failed after {RESTARTS} restarts: {error}") from error
    finally:
        relay.stop()
    if sink.fault:
        raise DivergedError(sink.fault)


class _Relay(logging.Handler):
    """Shows the workers' lines, and keeps their fault if they report one."""

    fault = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self.fault = record.getMessage()
        else:
            log.handle(record)


def _shared_place(job: Job) -> tuple[str, Any]:
    """Ray insists on a folder that all workers see."""
    if "run" not in job.remote:
        return str(job.folder / "ray"), None
    import fsspec
    from pyarrow.fs import FSSpecHandler, PyFileSystem

    system, root = fsspec.url_to_fs(job.remote["run"])
    return f"{root}/ray", PyFileSystem(FSSpecHandler(system))


def _meet_in(folder: Path) -> Any:
    """Workers on one machine find each other through a file. PyTorch's usual port is open to the network."""
    import ray
    from ray.train.backend import Backend
    from ray.train.torch import TorchConfig

    def join(file: str, rank: int, size: int) -> None:
        torch.distributed.init_process_group("nccl" if ray.get_gpu_ids() else "gloo", file, world_size=size, rank=rank)

    class ByFile(Backend):
        share_cuda_visible_devices = True

        def on_start(self, worker_group: Any, backend_config: Any) -> None:
            file, size = (folder / secrets.token_hex(8)).as_uri(), len(worker_group)
            ray.get([worker_group.execute_single_async(rank, join, file, rank, size) for rank in range(size)])

    class Config(TorchConfig):
        @property
        def backend_cls(self) -> type[Backend]:
            return ByFile

    return Config()


def _work(job: Job, threads: int, lines: Any) -> None:
    from ray.util.metrics import Gauge

    gauge = Gauge("impasto_training", "Losses, speed and scores of a training run.", ("bundle", "figure"))

    def publish(figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            gauge.set(figure, {"bundle": job.bundle.name, "figure": name})

    torch.set_num_threads(min(threads, core_count()))
    progress = logging.getLogger("impasto_training")
    progress.addHandler(QueueHandler(lines))
    progress.setLevel(logging.INFO)
    progress.info("worker %d of %d has started", rank() + 1, worker_count())
    try:
        learn(job, publish)
    except DivergedError as error:  # every worker raises this together, and a restart would end the same way
        progress.error("%s", error)
