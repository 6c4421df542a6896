"""One private TorchServe: on loopback, with its own ports, folder and tokens."""

import asyncio
import json
import os
import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from impasto import limits
from impasto.errors import UnavailableError
from impasto_services.settings import LOOPBACK, free_ports

START_SECONDS = 120


class TorchServe:
    def __init__(self, home: Path) -> None:
        self.home, self.models = home, home / "models"
        self.models.mkdir()
        *self._http_ports, self.inference_port, self.management_port = free_ports(5)
        self.tokens: dict[str, str] = {}
        self._process: asyncio.subprocess.Process | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self) -> None:
        """The JVM is started directly. TorchServe's launcher would stand between it and SIGTERM."""
        keys, package = self.home / "key_file.json", _package()
        keys.unlink(missing_ok=True)
        (self.home / "config.properties").write_text(
            "".join(f"{name}={value}\n" for name, value in self._properties().items())
        )
        self._process = await asyncio.create_subprocess_exec(
            *(
                java(),
                "-Xmx384m",
                "-XX:MaxDirectMemorySize=512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=0.02",  # a call takes twice as long until its code is compiled
                "-XX:-UsePerfData",
            ),
            f"-Dmodel_server_home={package.parent}",
            f"-Djava.io.tmpdir={self.home}",
            f"-Dlog4j.configurationFile={Path(__file__).with_name('log4j2.xml').as_uri()}",
            *("-cp", package / "frontend" / "model-server.jar", "org.pytorch.serve.ModelServer"),
            *("--python", sys.executable, "-f", "config.properties", "-s", self.models, "-ncs", "--enable-model-api"),
            cwd=self.home,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
        )
        for _ in range(START_SECONDS * 10):
            with suppress(OSError, ValueError):
                self.tokens = {use: entry["key"] for use, entry in json.loads(keys.read_bytes()).items()}
                (await asyncio.open_connection(LOOPBACK, self.management_port))[1].close()
                return
            if not self.running:
                break
            await asyncio.sleep(0.1)
        await self.stop()
        raise UnavailableError("TorchServe did not start: it needs Java 17 or later")

    async def stop(self) -> None:
        """It keeps no state, and by now it has no calls."""
        if self._process and self.running:
            with suppress(psutil.NoSuchProcess):
                server = psutil.Process(self._process.pid)
                for process in (*server.children(recursive=True), server):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            await self._process.wait()

    def _properties(self) -> dict[str, object]:
        http = zip(("inference", "management", "metrics"), self._http_ports, strict=True)
        return {f"{use}_address": f"http://{LOOPBACK}:{port}" for use, port in http} | {
            "grpc_inference_address": LOOPBACK,
            "grpc_management_address": LOOPBACK,
            "grpc_inference_port": self.inference_port,
            "grpc_management_port": self.management_port,
            "allowed_urls": "none",  # an archive is code: only a file in the store, named without a URL, may load
            "token_expiration_min": 50 * 365 * 24 * 60,  # the tokens live only as long as this process
            "max_request_size": 2 * limits.MESSAGE_BYTES,
            "max_response_size": 2 * limits.MESSAGE_BYTES,
            "number_of_netty_threads": 1,
            "netty_client_threads": 1,
            "number_of_gpu": 0,  # the worker's ONNX Runtime finds the GPU itself
            "disable_system_metrics": "true",
            "enable_metrics_api": "false",
        }


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    if not (found := shutil.which(f"{home}/bin/java" if home else "java")):
        raise UnavailableError("TorchServe needs Java 17 or later, and there is no java on PATH or in JAVA_HOME")
    return found


def _package() -> Path:
    spec = find_spec("ts")
    if not (spec and spec.origin):
        raise ModuleNotFoundError(name="torchserve")
    return Path(spec.origin).parent
