"""Runs in a pod. Paints steadily until /tmp/stop appears, then prints what happened as JSON.

Every painting is compared with the one that its bundle gives when run in this process.
"""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np

import impasto

server = impasto.connect("art-orchestrator:50051")
expected, served, errors = {}, Counter(), []


def embedded(bundle):
    if bundle not in expected:
        stored = (
            path.parent
            for path in Path("/data").glob("*/manifest.json")
            if json.loads(path.read_text())["id"] == bundle
        )
        expected[bundle] = [
            np.asarray(each.image, int) for each in impasto.load(next(stored, None)).paint("blue", seed=0, count=4)
        ]
    return expected[bundle]


def call(caller):
    for turn in count():
        if Path("/tmp/stop").exists():
            return
        try:
            (painting,) = server.paint("blue", seed=turn % 4, tags=caller == 0 and turn % 10 == 0)
            mixed = np.abs(np.asarray(painting.image) - embedded(painting.bundle)[painting.seed]).mean() > 0.25
            errors.extend(filter(None, [mixed and "a mixed painting", painting.tags_missing]))
            served[painting.bundle] += 1
        except impasto.ImpastoError as error:
            errors.append(f"{time.strftime('%T')} {error}")
        time.sleep(0.3)


with ThreadPoolExecutor() as pool:
    list(pool.map(call, range(2)))
print(json.dumps({"served": served, "errors": errors}))
