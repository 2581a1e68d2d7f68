"""Decode figures and run extractors on them, so that neither waits for the other."""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader

from figcls.data.views import View, open_views
from figcls.errors import ImageError
from figcls.features.base import Extractor
from figcls.features.cores import side_by_side
from figcls.features.digests import digest_of, opened
from figcls.threads import CORES, in_threads

BATCH = {"cpu": 4, "cuda": 128}
"""On a CPU, a small batch keeps a network's activations in the processor's cache."""
SHARED_MEMORY = 2**28
"""Bytes that each decoding process may need for the batches that it has ready. Containers often have too few."""


@dataclass
class Job:
    """One distinct image, and the extractors that have no cached row for it."""

    digest: str
    source: Path | Image.Image
    wanted: list[str]


@dataclass
class Result:
    """By digest: each extractor's rows, and the cause where an image could not be read."""

    rows: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def digests(self) -> set[str]:
        return set(self.errors).union(*self.rows.values())


class Stack(NamedTuple):
    """Images in one view, for the extractors `names`."""

    names: list[str]
    digests: tuple[str, ...]
    pixels: Tensor
    """uint8 (B, H, W, 3)"""


Decoded = tuple[list[Stack], dict[str, str]]
"""One batch: its images, and the cause for each digest that has none."""
Decode = Callable[[Sequence[Job]], Decoded]
Run = Callable[[Decoded], Result]


def compute(
    jobs: Sequence[Job], extractors: Mapping[str, tuple[Extractor, View]], device: torch.device
) -> Iterator[Result]:
    """One result a batch, in order. Each image is decoded once for all extractors."""
    views = {name: view for name, (_, view) in extractors.items()}
    size = 1 if any(views[name].size is None for job in jobs for name in job.wanted) else BATCH[device.type]
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    run = partial(_run, {name: extractor for name, (extractor, _) in extractors.items()}, device)
    return SCHEDULES[device.type](partial(_decode, views), run, batches)


def _share_the_cores(decode: Decode, run: Run, batches: list[Sequence[Job]]) -> Iterator[Result]:
    """For a CPU: each core decodes a batch and runs it."""
    return side_by_side(lambda batch: run(decode(batch)), batches)


def _feed_one_thread(decode: Decode, run: Run, batches: Any) -> Iterator[Result]:
    """For a GPU: one thread drives it, and processes decode. Threads would fight it for the interpreter's lock.

    The processes are forked, which is safe on Linux alone, and only for files: a Pillow image may hold one open.
    """
    files = all(isinstance(job.source, Path) for batch in batches for job in batch)
    room = shutil.disk_usage("/dev/shm").free // SHARED_MEMORY if sys.platform == "linux" and files else 0
    if min(len(batches), room) < 2:
        return in_threads(run, in_threads(decode, batches), threads=1)
    ranks = max(1, torch.cuda.device_count()) if torch.distributed.is_initialized() else 1
    loader = DataLoader(
        batches,
        batch_size=None,
        collate_fn=decode,
        num_workers=min(len(batches), room, max(1, CORES // ranks - 2)),
        multiprocessing_context="fork",
        pin_memory=torch.cuda.is_available(),
        generator=torch.Generator(),  # or it would draw from the one that seeds training
    )
    return in_threads(run, loader, threads=1)


SCHEDULES = {"cpu": _share_the_cores, "cuda": _feed_one_thread}


def _decode(views: Mapping[str, View], batch: Sequence[Job]) -> Decoded:
    rendered, errors = {}, {}
    for job in batch:
        try:
            rendered[job.digest] = open_views(job.source, {views[name] for name in job.wanted}, _content(job))
        except ImageError as error:
            errors[job.digest] = str(error)
    sharing = defaultdict(list)
    for name, view in views.items():
        if digests := tuple(job.digest for job in batch if name in job.wanted and job.digest in rendered):
            sharing[view, digests].append(name)
    stacks = [
        Stack(names, digests, torch.stack([rendered[digest][view].permute(1, 2, 0) for digest in digests]))
        for (view, digests), names in sharing.items()
    ]
    return stacks, errors


@torch.no_grad()
def _run(extractors: Mapping[str, Extractor], device: torch.device, decoded: Decoded) -> Result:
    stacks, errors = decoded
    outputs = {}
    for names, digests, pixels in stacks:
        images = pixels.to(device).permute(0, 3, 1, 2)
        for name in names:  # each gets a copy, which it may change
            outputs[name] = digests, extractors[name](images.clone(memory_format=torch.contiguous_format))
    # Only now wait for the device, with all its work queued.
    rows = {
        name: zip(digests, block.float().cpu().numpy().astype(extractors[name].row_type, copy=False), strict=True)
        for name, (digests, block) in outputs.items()
    }
    return Result({name: dict(pairs) for name, pairs in rows.items()}, errors)


def _content(job: Job) -> bytes | None:
    """The very bytes that were hashed, so that no row is cached under another image's digest."""
    if not isinstance(job.source, Path):
        return None
    with opened(job.source) as file:
        content = file.readall()
    if digest_of(content) != job.digest:
        raise ImageError(f"{job.source}: the file changed while it was being read")
    return content
