"""What an article costs on a cluster, and so what a million would: `python benchmarks/cluster.py`.

Each job runs at two sizes, and a cost is the difference for one article more, so that starting up does not count.
The cluster is a real one on 127.0.0.1, with a worker of one thread for each core. Processor time is that of all
processes, the readers of PDFs included.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
from distributed import LocalCluster
from extract import make_articles
from PIL import Image

MILLION, CORES = 1_000_000, 256
MEASURED = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""
"""Run by a small process of its own, because on Linux a child's peak memory starts from its parent's."""


class Run(NamedTuple):
    seconds: float
    client: float
    """Processor seconds, like the next two."""
    workers: float
    scheduler: float
    disk_mb: float
    files: float
    client_peak_mb: float
    worker_mb: float


def vary_pixels(folder: Path) -> None:
    """Narrow each copy's pictures by its number. Equal panels would go through a network only once."""
    for file in (file for file in folder.glob("*/*") if file.suffix != ".xml"):
        if copy := int(file.parent.name.rpartition("-")[2]):
            image = Image.open(file)
            image.resize((image.width - copy, image.height)).save(file, quality=90)


def make_pdfs(source: Path, folder: Path, count: int) -> None:
    """Some of the real PDFs, each once: the pictures of a copy would be stored already."""
    folder.mkdir()
    for file in sorted(source.glob("*.pdf"))[:count]:
        shutil.copy(file, folder)


@contextmanager
def local_cluster() -> Iterator[LocalCluster]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=os.cpu_count(), threads_per_worker=1, scheduler_kwargs=quiet, **local) as cluster:
        yield cluster


def _worker_seconds(workers: list[psutil.Process]) -> float:
    return sum(sum(own.cpu_times()[:4]) for worker in workers for own in (worker, *worker.children(recursive=True)))


def _idle_load() -> float:
    """The share of a core that the scheduler takes with no task, which does not grow with the articles."""
    start = time.process_time()
    time.sleep(4)
    return (time.process_time() - start) / 4


def run(command: list[str], source: Path, cluster: LocalCluster | None = None) -> Run:
    """One whole command, with an empty cache."""
    workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()] if cluster else []
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        arguments = [*command, source, "--out", out, *(["--cluster", cluster.scheduler_address] if cluster else [])]
        start, before, scheduling = time.perf_counter(), _worker_seconds(workers), time.process_time()
        printed = subprocess.check_output([sys.executable, "-c", MEASURED, sys.executable, *arguments], text=True)
        client, peak = map(float, printed.split())
        times = time.perf_counter() - start, client, _worker_seconds(workers) - before, time.process_time() - scheduling
        sizes = [path.stat().st_blocks / 2048 for path in out.rglob("*") if path.is_file()]
    memory = max((worker.memory_info().rss / 2**20 for worker in workers), default=0)
    return Run(*times, sum(sizes), len(sizes), peak, memory)


def measure(title: str, command: list[str], small: Path, large: Path, cluster: LocalCluster) -> None:
    from harness import record  # It imports torch, and each worker imports this file.

    more = len(list(large.iterdir())) - len(list(small.iterdir()))
    for _ in cluster.workers:  # so that each is likely to have loaded the models
        run(command, small, cluster)
    few, many = (run(command, source, cluster) for source in (small, large))
    each = Run(*((after - before) / more for before, after in zip(few, many, strict=True)))
    run(command, small)  # which converts the networks for this machine
    alone = [run(command, source) for source in (small, large)]
    each = each._replace(scheduler=max(0.0, each.scheduler - each.seconds * _idle_load()))
    serial, total = each.client + each.scheduler, each.client + each.scheduler + each.workers
    record(
        f"{title} on a cluster",
        workers_seconds_each=each.workers,
        client_seconds_each=each.client,
        scheduler_seconds_each=each.scheduler,
        one_machine_seconds_each=(alone[1].client - alone[0].client) / more,
        processor_time_against_one_machine=total * more / (alone[1].client - alone[0].client),
        wall_time_against_one_machine=(many.seconds - few.seconds) / (alone[1].seconds - alone[0].seconds),
        disk_mb_each=each.disk_mb,
        files_each=each.files,
        client_peak_mb=f"{few.client_peak_mb:.0f}, then {many.client_peak_mb:.0f}",
        worker_mb=f"{few.worker_mb:.0f}, then {many.worker_mb:.0f}",
    )
    hours = [MILLION * seconds / 3600 for seconds in (each.workers, serial, each.workers / CORES + serial)]
    print(
        f"  A million: {hours[0]:,.1f} core hours on the workers and {hours[1]:,.1f} in the client and the scheduler, "
        f"so at most {hours[2]:,.1f} hours on {CORES} cores; {each.disk_mb * MILLION / 2**20:,.2f} TB "
        f"in {each.files:,.0f} million files."
    )


def main(jobs: list[str], copies: int, pdfs: int, model: str) -> None:
    from harness import data_folder

    # The page is left with its fewest rows, since beyond its limit it costs the same for any number of articles.
    small_page = "import figcls.curation.sort as s, figcls.commands as c; s.MOST_ON_A_PAGE = 20; c.main()"
    commands = {
        "extract": ["-m", "figcls", "extract"],
        "sort": ["-c", small_page, "sort", "--model", model, "--no-cache"],
    }
    with tempfile.TemporaryDirectory() as scratch, local_cluster() as cluster:
        for job in jobs:
            command, kind = job.split("-")
            small, large = Path(scratch, f"{job}-small"), Path(scratch, f"{job}-large")
            if kind == "xml":
                scale = copies * (25 if command == "extract" else 1)
                for folder, count in ((small, scale), (large, 3 * scale)):
                    make_articles(data_folder() / "articles", folder, count)
                    if command == "sort":
                        vary_pixels(folder)
            else:
                for folder, count in ((small, 2), (large, pdfs)):
                    make_pdfs(data_folder() / "pdfs", folder, count)
            measure(f"{command} on {kind.upper()}", commands[command], small, large, cluster)


if __name__ == "__main__":
    JOBS = ["extract-xml", "extract-pdf", "sort-xml", "sort-pdf"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--copies", type=int, default=1, help="of the four XML articles in the smaller `sort`")
    parser.add_argument("--pdfs", type=int, default=46, help="in the larger run")
    parser.add_argument("--model", default="pretrained")
    main(**vars(parser.parse_args()))
