"""Time figcls beside its peers in one run, and keep the results by hardware."""

import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar
from unittest import mock

import torch

RESULTS = Path(__file__).parent / "results"
T = TypeVar("T")


def data_folder() -> Path:
    """The real figures: `data/` under FIGCLS_TEST_DATA."""
    if not os.environ.get("FIGCLS_TEST_DATA"):
        raise SystemExit("Set FIGCLS_TEST_DATA to the folder that holds data/modalities.")
    return Path(os.environ["FIGCLS_TEST_DATA"]).resolve() / "data"


def score(task: str, truth: Path, found: Path, split: str) -> dict[str, float]:
    """By the scorer that comes with the data."""
    command = [sys.executable, data_folder().parent / "tools/score.py", task, truth, found, "--split", split]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()} {torch.backends.cpu.get_cpu_capability()} {os.cpu_count()} cores"
    )


def seconds(job: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The median wall time of `job`."""
    times = []
    for _ in range(repeats + warm_up):
        start = time.perf_counter()
        job()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:])


def record(job: str, **figures: float | str) -> None:
    """Print one job's figures and keep them in this hardware's results file."""
    figures = {name: float(f"{value:.4g}") if isinstance(value, float) else value for name, value in figures.items()}
    print(f"{job}: " + ", ".join(f"{name} {value}" for name, value in figures.items()), flush=True)
    path = RESULTS / (re.sub(r"\W+", "-", hardware()).lower() + ".json")
    results = json.loads(path.read_text()) if path.exists() else {}
    RESULTS.mkdir(exist_ok=True)
    path.write_text(json.dumps(results | {job: figures}, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


MEASURED = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""
"""Run by a small process of its own, because on Linux a child's peak memory starts from its parent's."""


def python(*arguments: object, cache: Path | None = None, fails: bool = False) -> Cost:
    """What a whole Python process takes. It must end with an error just if it `fails`."""
    environment = os.environ | ({"FIGCLS_CACHE": str(cache)} if cache else {})
    command = [sys.executable, "-c", MEASURED, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if bool(done.returncode) != fails or "Traceback" in done.stderr:
        raise RuntimeError(f"{' '.join(command[4:])} ended with the code {done.returncode}:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def figcls(*arguments: object, cache: Path | None = None, fails: bool = False) -> Cost:
    """Run the `figcls` command as a user does."""
    return python("-m", "figcls", *arguments, cache=cache, fails=fails)


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, with an empty feature cache in it."""
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, FIGCLS_CACHE=f"{name}/cache"):
        yield Path(name)


def timed(job: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result of one call, and its seconds."""
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start
