"""Runs the training loop on Ray Train workers. No other module imports Ray."""

import logging
import os
import secrets
import socket
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from impasto.cores import core_count
from impasto.errors import ImpastoError
from impasto.files import cache_folder
from impasto_training.job import Job
from impasto_training.train import learn

RESTARTS = 3
FAULT = "fault.txt"

# Left to itself, Ray reports usage, looks for Grafana and listens on the machine's routable address.
PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_DEDUP_LOGS": "0",
}


def learn_on_ray(job: Job, workers: int) -> None:
    """On the cluster that `RAY_ADDRESS` names, as inside a Ray job; otherwise on a private one."""
    with TemporaryDirectory(prefix="ray") as home:
        local = "RAY_ADDRESS" not in os.environ
        if local:
            _keep_private(Path(home))
        import ray

        if local:
            memory = 2**27  # the loop puts nothing in Ray's object store
            ray.init("local", num_cpus=workers, include_dashboard=False, object_store_memory=memory, _temp_dir=home)
        else:
            ray.init()
        try:
            _fit(job, workers, meeting=Path(home) if local else None)
        finally:
            ray.shutdown()


def _keep_private(home: Path) -> None:
    """Without a bootstrap file in its home, Ray probes the cloud providers' metadata addresses."""
    from huggingface_hub.constants import HF_HOME

    (home / "ray_bootstrap_config.yaml").write_text("{}")
    kept = {"HF_HOME": HF_HOME, "IMPASTO_CACHE": str(cache_folder()), "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    os.environ.update(PRIVATE | kept | {"HOME": str(home), "RAY_AUTH_TOKEN": secrets.token_hex(32)})


def _fit(job: Job, workers: int, meeting: Path | None) -> None:
    import ray
    from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
    from ray.train.torch import TorchTrainer

    threads = max(1, int((core_count() if meeting else ray.cluster_resources()["CPU"]) // workers))
    (job.folder / FAULT).unlink(missing_ok=True)
    trainer = TorchTrainer(
        _work,
        train_loop_config={"job": job.model_dump_json(), "threads": threads},
        torch_config=_meet_in(meeting) if meeting else None,
        scaling_config=ScalingConfig(num_workers=workers, use_gpu=ray.cluster_resources().get("GPU", 0) >= workers),
        # The loop keeps its own checkpoints, so a restarted worker goes on from the newest.
        run_config=RunConfig(secrets.token_hex(4), str(job.folder / "ray"), failure_config=FailureConfig(RESTARTS)),
    )
    try:
        trainer.fit()
    except TrainingFailedError as error:
        raise ImpastoError(f"training failed after {RESTARTS} restarts: {error}") from error
    if (job.folder / FAULT).exists():
        raise ImpastoError((job.folder / FAULT).read_text("utf-8"))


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


def _work(config: dict[str, Any]) -> None:
    job = Job.model_validate_json(config["job"])
    torch.set_num_threads(min(config["threads"], core_count()))
    progress = logging.getLogger("impasto_training")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    try:
        learn(job)
    except ImpastoError as error:  # trying again would end the same way
        (job.folder / FAULT).write_text(str(error), "utf-8")
