"""`make bench`: Impasto beside its peers, in one run. It prints Markdown tables."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import embedded, interfaces, serving, training
from impasto.cores import core_count

PARTS = {"embedded": embedded.run, "serving": serving.run, "training": training.run, "interfaces": interfaces.run}

if __name__ == "__main__":
    print(f"Cores: {core_count()}")
    for name in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
