"""How many cores this process may use. A container often sees all of the machine's, and has a quota of fewer."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_cores(root: Path = Path("/")) -> int:
    """The visible cores, or the tightest quota of this process's control groups, rounded up."""
    return min([visible_cores(), *(math.ceil(quota) for quota in map(_quota, _control_groups(root)) if quota)])


def _control_groups(root: Path) -> Iterator[Path]:
    """The folders of the process's groups and of those above them, in both of Linux's layouts."""
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                top = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
                yield from (top / folder for folder in (group, *group.parents))


def _quota(group: Path) -> float | None:
    """In cores. No limit is written as `max` or as -1."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            time, period = map(int, " ".join((group / name).read_text("ascii") for name in names).split())
            return time / period if time > 0 else None
    return None
