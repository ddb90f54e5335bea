"""The cores and memory that this process really has, inside a container too."""

from functools import cache
from pathlib import Path

import psutil

from mccf.errors import MccfError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory() -> int:
    texts = [Path(path).read_text(encoding="ascii").strip() for path in _CONTAINER_LIMITS if Path(path).exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in texts if text.isdigit())])


def check_memory(needed: float, what: str) -> None:
    """Refuse before allocating. Half of the machine is left to the other workers and programs."""
    if needed > memory() / 2:
        raise MccfError(
            f"{what} needs about {needed / 1e9:,.0f} GB of memory, "
            f"and the limit is half of this machine's {memory() / 1e9:,.0f} GB."
        )
