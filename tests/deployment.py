"""Real service processes for tests, and a steady load to put on them."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from itertools import count
from urllib.request import urlopen

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from impasto import ImpastoError
from impasto_services.settings import free_ports

# Where it is allowed, a command that follows this gets a network with nothing but loopback in it.
ISOLATED = ["unshare", "-n", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"] if os.geteuid() == 0 else []


def wait_until(condition, seconds=90, pause=0.05):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "gave up waiting"
        time.sleep(pause)


class Running:
    """`impasto serve` or `impasto service`, on free ports."""

    def __init__(self, folder, *arguments, environment=None):
        (self.port,) = free_ports(1)
        self.address, self.log, self.metrics_ports = f"127.0.0.1:{self.port}", folder / f"{self.port}.log", {}
        command = [sys.executable, "-m", "impasto_cli", *map(str, arguments), "--port", str(self.port)]
        with self.log.open("w") as log:
            self.process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)

    def ready(self):
        for line in self.process.stdout:
            if "metrics on port" in line:
                self.metrics_ports[line.removeprefix("ready: ").split()[0]] = int(line.split()[-1])
            if line.startswith("ready"):
                return self
        raise AssertionError(self.log.read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.communicate(timeout=60)

    def child(self, role):
        return next(each for each in self.process.children() if each.cmdline()[-1:] == [role])

    def peers(self, *roles):
        """Options that let another orchestrator call these services."""
        for role in roles:
            ports = {each.laddr.port for each in self.child(role).net_connections() if each.status == "LISTEN"}
            (port,) = ports - {self.metrics_ports[role]}
            yield f"--peer={role}=127.0.0.1:{port}"

    def metric(self, role, name, **labels):
        with urlopen(f"http://127.0.0.1:{self.metrics_ports[role]}/metrics") as reply:
            samples = [
                each for family in text_string_to_metric_families(reply.read().decode()) for each in family.samples
            ]
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]

    def is_healthy(self):
        with grpc.insecure_channel(self.address) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
        return reply.status == reply.SERVING


class Load:
    def __init__(self):
        self.paintings, self.errors = [], []

    def goes_on(self, paintings=12):
        wanted = len(self.paintings) + paintings
        wait_until(lambda: len(self.paintings) >= wanted or self.errors)


@contextmanager
def steady_load(studio, callers=4):
    load, stop, seeds = Load(), threading.Event(), count()

    def call():
        while not stop.is_set():
            try:
                load.paintings += studio.paint("blue", seed=next(seeds) % 4)
            except ImpastoError as error:
                load.errors.append(error)
                time.sleep(0.02)

    threads = [threading.Thread(target=call) for _ in range(callers)]
    for thread in threads:
        thread.start()
    try:
        load.goes_on()
        yield load
        load.goes_on()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
