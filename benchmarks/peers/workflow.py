"""The pipeline as a stock TorchServe workflow, which speaks HTTP only. Argument: a port."""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import yaml

from benchmarks.timing import quietly
from impasto.pipeline import BATCH
from impasto_services.settings import LOOPBACK, free_ports

PROGRAMS = Path(sys.executable).parent
NODES = [f"node{number}" for number in range(4)]
SPECIFICATION = {
    # The least delay that there is: a longer one would be added to a lone request at each of four nodes.
    "models": {"min-workers": 1, "max-workers": 1, "batch-size": BATCH, "max-batch-delay": 1, "timeout-ms": 60_000}
    | {node: {"url": f"{node}.mar"} for node in NODES},
    "dag": {node: [NODES[number + 1]] for number, node in enumerate(NODES[:-1])},
}


def pack(store: Path) -> None:
    common = "--handler", Path(__file__).with_name("workflow_handler.py"), "--export-path", store
    for node in NODES:
        quietly(PROGRAMS / "torch-model-archiver", "--model-name", node, "--version", 1, *common)
    (store / "paint.yaml").write_text(yaml.safe_dump(SPECIFICATION))
    quietly(PROGRAMS / "torch-workflow-archiver", "--workflow-name=paint", "--spec-file", store / "paint.yaml", *common)


def main(port: str) -> None:
    with TemporaryDirectory() as home:
        pack(Path(home))
        management, metrics, *grpc = free_ports(4)
        addresses = {"inference": port, "management": management, "metrics": metrics}
        settings = [f"{use}_address=http://{LOOPBACK}:{number}" for use, number in addresses.items()]
        settings += [f"grpc_inference_port={grpc[0]}", f"grpc_management_port={grpc[1]}", "async_logging=true"]
        Path(home, "config.properties").write_text("\n".join([*settings, "disable_system_metrics=true"]))
        options = (
            "--start --foreground --ncs --model-store . --workflow-store . --disable-token-auth --enable-model-api"
        )
        subprocess.Popen([PROGRAMS / "torchserve", *options.split()], cwd=home, stdout=subprocess.DEVNULL)
        for _ in range(120):
            with suppress(OSError):
                urlopen(f"http://{LOOPBACK}:{management}/workflows")
                break
            time.sleep(0.5)
        urlopen(Request(f"http://{LOOPBACK}:{management}/workflows?url=paint.war", method="POST"))
        print("ready", flush=True)
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
