"""`make bench`: Impasto beside its peers, in one run. It prints Markdown tables."""

import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import embedded, endurance, interfaces, learning, serving, training
from impasto.cores import core_count

USUAL = {"embedded": embedded, "serving": serving, "training": training, "interfaces": interfaces, "learning": learning}
PARTS = USUAL | {"endurance": endurance}
ON_LOOPBACK_ALONE = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")

if __name__ == "__main__":
    for name in sys.argv[1:] or USUAL:
        # Ray Serve's gRPC proxy listens on every address, so the servers get a network that has only one.
        if name == "serving" and len(socket.if_nameindex()) > 1:
            subprocess.run([*ON_LOOPBACK_ALONE, sys.executable, "-m", "benchmarks", name], check=True)
        else:
            print(f"\n## {name}, on {core_count()} cores", flush=True)
            with TemporaryDirectory() as scratch:
                PARTS[name].run(Path(scratch))
