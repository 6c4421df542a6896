"""How many cores this process may keep busy."""

import os
from functools import cache


@cache
def core_count() -> int:
    """`IMPASTO_THREADS` if set; otherwise the cores that affinity and a container's limit allow."""
    if threads := os.environ.get("IMPASTO_THREADS"):
        return max(1, int(threads))
    from loky import cpu_count

    return int(cpu_count())
